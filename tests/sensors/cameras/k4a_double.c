/* An Azure Kinect below the real pyk4a, for LD_PRELOAD: the real SDK plays the recording K4A_FILE in its place.
 *
 * Its serial number is 000123. It is unplugged whenever that file does not exist. K4A_RECORD names libk4arecord.
 */
#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PLAYBACK(name, ...) ((int (*)())dlsym(dlopen(getenv("K4A_RECORD"), RTLD_NOW), "k4a_playback_" #name))(__VA_ARGS__)
enum { SUCCEEDED, FAILED, TOO_SMALL };

uint32_t k4a_device_get_installed_count(void) { return access(getenv("K4A_FILE"), F_OK) == 0; }
int k4a_device_open(uint32_t index, void **device) { return PLAYBACK(open, getenv("K4A_FILE"), device); }
void k4a_device_close(void *device) {}
int k4a_device_start_cameras(void *device, const int *modes) { return getenv("DISPLAY") && modes[2] == 1 ? SUCCEEDED : FAILED; }
int k4a_device_start_imu(void *device) { return SUCCEEDED; }
void k4a_device_stop_cameras(void *device) {}
void k4a_device_stop_imu(void *device) {}
int k4a_device_get_calibration(void *device, int depth, int color, void *result) { return PLAYBACK(get_calibration, device, result); }

int k4a_device_get_serialnum(void *device, char *text, size_t *size) {
    *size = sizeof "000123";
    return text ? (strcpy(text, "000123"), SUCCEEDED) : TOO_SMALL;
}

int k4a_device_get_capture(void *device, void **capture, int32_t timeout_ms) {
    usleep(100000);
    if (!k4a_device_get_installed_count() || timeout_ms < 0) return FAILED;
    if (PLAYBACK(get_next_capture, device, capture) == SUCCEEDED) return SUCCEEDED;
    PLAYBACK(seek_timestamp, device, (int64_t)0, 0);
    return PLAYBACK(get_next_capture, device, capture);
}
