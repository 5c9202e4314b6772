/* libNiTE2.so as NiTE 2.2's header declares it, for the real binding. The test adds the functions that do nothing.
 *
 * Users 4 and 9 stand where the file NITE_JOINTS says: for each frame, 2 x 15 x (x, y, z, confidence) floats.
 * A user's skeleton is given only once it has been asked for. A frame that is not released ends the process.
 */
#include <stdio.h>
#include <stdlib.h>

typedef struct { int type; float position[3], confidence, orientation[5]; } Joint;
typedef struct { short id; float box_and_centre[9]; int state; Joint joints[15]; int skeleton_state, poses[4]; } User;
_Static_assert(sizeof(User) == 664, "the header's size");

static User users[2] = {{.id = 4, .state = 3}, {.id = 9, .state = 3}};
static struct { int count; User *users; char rest[128]; } frame = {2, users};
static FILE *script;
static int references;

int niteInitializeUserTrackerByDevice(void *device, void **tracker) {
    *tracker = script = fopen(getenv("NITE_JOINTS"), "rb");
    return !script || !fopen("NiTE2/data.dat", "rb");
}

int niteStartSkeletonTracking(void *tracker, short id) {
    users[id == 9].skeleton_state = 2;
    return id != 4 && id != 9;
}

int niteReadUserTrackerFrame(void *tracker, void **result) {
    if (references++) abort();
    for (int at = 0; at < 30; at++) {
        Joint *joint = &users[at / 15].joints[at % 15];
        joint->type = at % 15;
        if (fread(joint->position, sizeof(float), 4, script) != 4) return 1;
    }
    *result = &frame;
    return 0;
}

int niteUserTrackerFrameAddRef(void *tracker, void *held) { return references++, 0; }
int niteUserTrackerFrameRelease(void *tracker, void *held) { return references--, 0; }
