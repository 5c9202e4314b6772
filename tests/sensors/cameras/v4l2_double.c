/* A webcam below OpenCV's real V4L2 back end, for LD_PRELOAD.
 *
 * /dev/video77 shows the raw 320x240 BGR frames of the file CAMERA_FRAMES, round and round, at 10 fps.
 * It is unplugged whenever that file does not exist, and hangs while it is empty. Its name is "Test Cam", and it is
 * another camera, in another port, while the file is executable.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/videodev2.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { WIDTH = 320, HEIGHT = 240, BYTES = WIDTH * HEIGHT * 3, STRIDE = 1 << 18, BUFFERS = 8, FPS = 10 };

/* The camera's descriptor is a memfd, so that mapping its buffers needs no help. */
static int camera = -1, film = -1;
static unsigned buffers, taken;

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

static int fail(int code) { errno = code; return -1; }

static int open_any(const char *path, int flags, int mode) {
    if (strcmp(path, "/dev/video77")) return openat(AT_FDCWD, path, flags, mode);
    if ((film = openat(AT_FDCWD, getenv("CAMERA_FRAMES"), O_RDONLY)) < 0) return fail(ENOENT);
    camera = memfd_create("camera", 0);
    return ftruncate(camera, BUFFERS * STRIDE) ? -1 : camera;
}

#define OPEN(name) int name(const char *path, int flags, ...) { \
    va_list rest; va_start(rest, flags); int mode = va_arg(rest, int); va_end(rest); return open_any(path, flags, mode); }
OPEN(open)
OPEN(open64)

int close(int fd) {
    if (fd == camera) camera = -1;
    return REAL(close)(fd);
}

static void describe(struct v4l2_buffer *buffer) {
    buffer->length = buffer->bytesused = BYTES;
    buffer->m.offset = buffer->index * STRIDE;
}

int ioctl(int fd, unsigned long request, ...) {
    va_list rest;
    va_start(rest, request);
    void *argument = va_arg(rest, void *);
    va_end(rest);
    if (fd != camera) return REAL(ioctl)(fd, request, argument);
    if (access(getenv("CAMERA_FRAMES"), F_OK)) return fail(ENODEV);
    switch ((unsigned)request) {
    case VIDIOC_QUERYCAP:
        *(struct v4l2_capability *)argument = (struct v4l2_capability){.card = "Test Cam", .capabilities = V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_STREAMING};
        strcpy((char *)((struct v4l2_capability *)argument)->bus_info, access(getenv("CAMERA_FRAMES"), X_OK) ? "usb-1" : "usb-2");
        return 0;
    case VIDIOC_G_FMT: case VIDIOC_S_FMT:
        ((struct v4l2_format *)argument)->fmt.pix = (struct v4l2_pix_format){WIDTH, HEIGHT, V4L2_PIX_FMT_BGR24, V4L2_FIELD_NONE, WIDTH * 3, BYTES};
        return 0;
    case VIDIOC_G_PARM: case VIDIOC_S_PARM:
        ((struct v4l2_streamparm *)argument)->parm.capture.timeperframe = (struct v4l2_fract){1, FPS};
        return 0;
    case VIDIOC_REQBUFS:
        buffers = ((struct v4l2_requestbuffers *)argument)->count;
        return 0;
    case VIDIOC_QUERYBUF:
        describe(argument);
        return 0;
    case VIDIOC_DQBUF: {
        static char pixels[BYTES];
        struct v4l2_buffer *buffer = argument;
        do usleep(1000000 / FPS); while (lseek(film, 0, SEEK_END) == 0);
        buffer->index = taken % buffers;
        describe(buffer);
        off_t at = (off_t)taken++ * BYTES % lseek(film, 0, SEEK_END);
        return pread(film, pixels, BYTES, at) == BYTES && pwrite(camera, pixels, BYTES, buffer->m.offset) == BYTES ? 0 : fail(EIO);
    }
    case VIDIOC_QBUF: case VIDIOC_STREAMON: case VIDIOC_STREAMOFF:
        return 0;
    }
    return fail(EINVAL);
}
