// Draws a red triangle on blue, with no window, and counts its pixels.
//
// The argument says how the data travels:
//   plain      vertices in a buffer         offset N   the same, from byte N on
//   map        written through a mapping    client     in the program's own array
//   pbo        pixels read through a buffer frames     20 frames of changing colour
// With -DPROC, every GL function comes from eglGetProcAddress.
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GLES3/gl3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef PROC
#define GL(name) ((__typeof__(&gl##name))eglGetProcAddress("gl" #name))
#else
#define GL(name) gl##name
#endif

enum { SIDE = 64 };

static const char *mode = "plain";
static const float VERTICES[] = {-1, -1, 1, -1, 0, 1};

static int is(const char *name) { return !strcmp(mode, name); }

static void add_shader(GLuint program, GLenum kind, const char *source) {
    GLuint shader = GL(CreateShader)(kind);
    GL(ShaderSource)(shader, 1, &source, NULL);
    GL(CompileShader)(shader);
    GL(AttachShader)(program, shader);
}

static void bind_new_buffer(GLenum target, size_t size, const void *data) {
    GLuint buffer;
    GL(GenBuffers)(1, &buffer);
    GL(BindBuffer)(target, buffer);
    GL(BufferData)(target, size, data, GL_STATIC_DRAW);
}

// Gives what glVertexAttribPointer takes: an address, or an offset into the bound buffer.
static const void *place_vertices(size_t offset) {
    if (is("client")) return VERTICES;
    if (is("map")) {
        bind_new_buffer(GL_ARRAY_BUFFER, sizeof VERTICES, NULL);
        memcpy(GL(MapBufferRange)(GL_ARRAY_BUFFER, 0, sizeof VERTICES, GL_MAP_WRITE_BIT), VERTICES, sizeof VERTICES);
        GL(UnmapBuffer)(GL_ARRAY_BUFFER);
        return NULL;
    }
    char *data = calloc(1, offset + sizeof VERTICES);
    memcpy(data + offset, VERTICES, sizeof VERTICES);
    bind_new_buffer(GL_ARRAY_BUFFER, offset + sizeof VERTICES, data);
    free(data);
    return (const void *)offset;
}

static int count_red(void) {
    static unsigned char pixels[SIDE * SIDE * 4];
    if (is("pbo")) {
        bind_new_buffer(GL_PIXEL_PACK_BUFFER, sizeof pixels, NULL);
        GL(ReadPixels)(0, 0, SIDE, SIDE, GL_RGBA, GL_UNSIGNED_BYTE, NULL);
        memcpy(pixels, GL(MapBufferRange)(GL_PIXEL_PACK_BUFFER, 0, sizeof pixels, GL_MAP_READ_BIT), sizeof pixels);
        GL(UnmapBuffer)(GL_PIXEL_PACK_BUFFER);
    } else {
        GL(ReadPixels)(0, 0, SIDE, SIDE, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
    }
    int count = 0;
    for (int i = 0; i < SIDE * SIDE; i++) count += pixels[i * 4] == 255;
    return count;
}

int main(int count, char **arguments) {
    if (count > 1) mode = arguments[1];
    EGLint major, minor;
    EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, NULL, NULL);
    eglInitialize(display, &major, &minor);
    eglBindAPI(EGL_OPENGL_ES_API);
    EGLint attributes[] = {EGL_CONTEXT_MAJOR_VERSION, 3, EGL_NONE};
    eglMakeCurrent(display, NULL, NULL, eglCreateContext(display, NULL, NULL, attributes));

    GLuint renderbuffer, framebuffer;
    GL(GenRenderbuffers)(1, &renderbuffer);
    GL(BindRenderbuffer)(GL_RENDERBUFFER, renderbuffer);
    GL(RenderbufferStorage)(GL_RENDERBUFFER, GL_RGBA8, SIDE, SIDE);
    GL(GenFramebuffers)(1, &framebuffer);
    GL(BindFramebuffer)(GL_FRAMEBUFFER, framebuffer);
    GL(FramebufferRenderbuffer)(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, renderbuffer);
    GL(Viewport)(0, 0, SIDE, SIDE);

    GLuint program = GL(CreateProgram)();
    add_shader(program, GL_VERTEX_SHADER,
               "#version 300 es\nlayout(location = 0) in vec2 place; void main() { gl_Position = vec4(place, 0, 1); }");
    add_shader(program, GL_FRAGMENT_SHADER,
               "#version 300 es\nprecision mediump float; uniform vec4 colour; out vec4 result; void main() { result = colour; }");
    GL(LinkProgram)(program);
    GL(UseProgram)(program);
    GLint colour = GL(GetUniformLocation)(program, "colour");

    const void *vertices = place_vertices(count > 2 ? atol(arguments[2]) : 0);
    GL(EnableVertexAttribArray)(0);
    GL(VertexAttribPointer)(0, 2, GL_FLOAT, GL_FALSE, 0, vertices);
    for (int frame = 0; frame < (is("frames") ? 20 : 1); frame++) {
        GL(ClearColor)(0, 0, 1, 1);
        GL(Clear)(GL_COLOR_BUFFER_BIT);
        GL(Uniform4f)(colour, 1, frame / 20.0, 0, 1);
        GL(DrawArrays)(GL_TRIANGLES, 0, 3);
        int red = count_red();
        if (frame == 0) printf("%d red pixels, error %x\n", red, GL(GetError)());
    }
    eglMakeCurrent(display, NULL, NULL, NULL);
    eglTerminate(display);
}
