// Two threads clear their own contexts to different colours. Each calls its framebuffer 1.
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GLES3/gl3.h>
#include <pthread.h>
#include <stdio.h>

static EGLDisplay display;
static pthread_barrier_t both;
static unsigned char pixels[2][4];

static void *clear_and_read(void *argument) {
    long is_second = (long)argument;
    if (is_second) pthread_barrier_wait(&both);
    EGLint attributes[] = {EGL_CONTEXT_MAJOR_VERSION, 3, EGL_NONE};
    eglMakeCurrent(display, NULL, NULL, eglCreateContext(display, NULL, NULL, attributes));

    GLuint renderbuffer, framebuffer;
    glGenRenderbuffers(1, &renderbuffer);
    glBindRenderbuffer(GL_RENDERBUFFER, renderbuffer);
    glRenderbufferStorage(GL_RENDERBUFFER, GL_RGBA8, 1, 1);
    glGenFramebuffers(1, &framebuffer);
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, renderbuffer);
    glClearColor(is_second, !is_second, 0, 1);
    glClear(GL_COLOR_BUFFER_BIT);
    if (!is_second) pthread_barrier_wait(&both);

    pthread_barrier_wait(&both);
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    glReadPixels(0, 0, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, pixels[is_second]);
    return NULL;
}

int main(void) {
    display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, NULL, NULL);
    eglInitialize(display, NULL, NULL);
    pthread_t thread;
    pthread_barrier_init(&both, NULL, 2);
    pthread_create(&thread, NULL, clear_and_read, (void *)1);
    clear_and_read(NULL);
    pthread_join(thread, NULL);
    for (int i = 0; i < 2; i++) printf("%d: red %d, green %d\n", i, pixels[i][0], pixels[i][1]);
}
