// A stand-in for NVIDIA's driver, which runs kernels on the CPU. It is no GPU, and is named so.
//
// It keeps the rules in `cuda.h` that Kiln could break: work needs a current context, handles must
// be alive, an image must suit the device, a kernel's failure shows only at the next wait, and
// after it every call fails until the process ends. Kernels run at once, but count as running until
// a wait, and nothing may be freed under them. A queued copy is made as late as it can be.
#include <dlfcn.h>
#include <sys/mman.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <functional>
#include <list>
#include <map>
#include <optional>
#include <set>

#include "compiler.h"
#include "threads.h"

#define RESULTS(X)                                                                               \
    X(INVALID_VALUE, 1) X(OUT_OF_MEMORY, 2) X(NOT_INITIALIZED, 3) X(NO_DEVICE, 100)              \
    X(INVALID_DEVICE, 101) X(INVALID_IMAGE, 200) X(INVALID_CONTEXT, 201)                         \
    X(NO_BINARY_FOR_GPU, 209) X(INVALID_HANDLE, 400) X(NOT_FOUND, 500) X(NOT_READY, 600)         \
    X(ILLEGAL_ADDRESS, 700) X(ILLEGAL_INSTRUCTION, 715) X(LAUNCH_FAILED, 719)

#define REQUIRE(condition, otherwise) \
    if (!(condition)) return otherwise

// What every call that does work starts with.
#define ENTER()                     \
    REQUIRE(!poison, poison);       \
    REQUIRE(current && current->users > 0, INVALID_CONTEXT)

namespace {

#define DEFINE(name, number) name = number,
enum Result { SUCCESS, RESULTS(DEFINE) };

constexpr int DEVICES = 2;
constexpr size_t PAGE = 1 << 16, GUARD_BYTES = 64 << 20;

struct Module {
    void *library;
    std::list<Kernel> kernels;
};

struct Event {
    std::optional<std::chrono::steady_clock::time_point> time;
    // How much work had been queued when it was recorded.
    long position;
};

struct Context {
    int users;
    std::map<char *, size_t> buffers;
    std::set<Module *> modules;
    std::set<Event *> events;
    std::map<char *, size_t> pinned;
    // Counts of the work that has been queued, and that a wait has seen the end of.
    long queued, awaited;
    // Copies that have yet to be made, each with its position in the queue.
    std::deque<std::pair<long, std::function<void()>>> copies;
};

bool is_started;
Context contexts[DEVICES];
thread_local Context *current;
// A kernel's failure, before and after a wait has met it.
Result pending, poison;
// For tests to read.
long waits, pinned_bytes, last_foreign_stream;

long setting(const char *name, long otherwise) {
    const char *value = std::getenv(name);
    return value ? std::atol(value) : otherwise;
}

int architecture() { return setting("STAND_IN_ARCHITECTURE", 86); }
size_t memory_bytes() { return setting("STAND_IN_MEMORY", 4l << 30); }
size_t whole_pages(size_t bytes) { return (bytes + PAGE - 1) / PAGE * PAGE; }

Result check_device(int device) {
    REQUIRE(is_started, NOT_INITIALIZED);
    return device >= 0 && device < DEVICES ? SUCCESS : INVALID_DEVICE;
}

void make_copies(long position) {
    auto &copies = current->copies;
    for (; !copies.empty() && copies.front().first <= position; copies.pop_front()) {
        copies.front().second();
    }
}

Result queue(void *stream, std::function<void()> copy) {
    REQUIRE(!stream, INVALID_HANDLE);
    current->copies.emplace_back(++current->queued, copy);
    return SUCCESS;
}

Result wait(long position) {
    make_copies(position);
    waits++;
    current->awaited = std::max(current->awaited, position);
    return poison = pending;
}

void require_idle(const char *deed) {
    if (current->awaited < current->queued) {
        std::fprintf(stderr, "%s while work was queued\n", deed);
        std::abort();
    }
}

bool holds(const std::map<char *, size_t> &buffers, char *start, size_t bytes) {
    const auto next = buffers.upper_bound(start);
    return next != buffers.begin() && start + bytes <= std::prev(next)->first + std::prev(next)->second;
}

Result copy(void *to, const void *from, size_t bytes, char *on_device) {
    ENTER();
    REQUIRE(holds(current->buffers, on_device, bytes), INVALID_VALUE);
    queue(nullptr, [=] { std::memcpy(to, from, bytes); });
    return wait(current->queued);
}

bool is_loaded(const Kernel *kernel) {
    for (const Module *module : current->modules) {
        for (const Kernel &loaded : module->kernels) {
            if (&loaded == kernel) return true;
        }
    }
    return false;
}

}  // namespace

extern "C" {

Result cuGetErrorName(Result error, const char **name) {
#define NAME(word, number) case word: *name = "CUDA_ERROR_" #word; return SUCCESS;
    switch (error) {
        RESULTS(NAME)
        default: return INVALID_VALUE;
    }
}

Result cuInit(unsigned flags) {
    REQUIRE(flags == 0, INVALID_VALUE);
    const Result result = Result(setting("STAND_IN_INIT_ERROR", SUCCESS));
    is_started = result == SUCCESS;
    return result;
}

Result cuDriverGetVersion(int *version) {
    *version = setting("STAND_IN_VERSION", 13090);
    return SUCCESS;
}

Result cuDeviceGetCount(int *count) {
    *count = DEVICES;
    return check_device(0);
}

Result cuDeviceGet(int *device, int ordinal) { return check_device(*device = ordinal); }

Result cuDeviceGetName(char *name, int size, int device) {
    std::snprintf(name, size, "Kiln's stand-in for the CUDA driver");
    return check_device(device);
}

Result cuDeviceTotalMem_v2(size_t *bytes, int device) {
    *bytes = memory_bytes();
    return check_device(device);
}

Result cuDeviceGetAttribute(int *value, int attribute, int device) {
    const std::map<int, int> attributes = {
        {1, 1024},                                // Threads in a block,
        {2, 1024}, {3, 1024}, {4, 64},            // and along each axis.
        {5, 0x7fffffff}, {6, 65535}, {7, 65535},  // Blocks along each axis.
        {8, 48 << 10},                            // Shared memory.
        {17, device == 0},                        // A time limit on kernels, as with a display.
        {18, 0},                                  // Integrated.
        {33, device}, {34, 0}, {50, 0},           // PCI bus, device and domain.
        {75, architecture() / 10}, {76, architecture() % 10},
    };
    REQUIRE(attributes.count(attribute), INVALID_VALUE);
    *value = attributes.at(attribute);
    return check_device(device);
}

Result cuDevicePrimaryCtxRetain(Context **context, int device) {
    REQUIRE(!poison, poison);
    REQUIRE(!check_device(device), check_device(device));
    (*context = &contexts[device])->users++;
    return SUCCESS;
}

Result cuDevicePrimaryCtxRelease_v2(int device) {
    REQUIRE(!check_device(device) && contexts[device].users > 0, INVALID_CONTEXT);
    Context &context = contexts[device];
    const size_t alive = context.buffers.size() + context.modules.size() + context.events.size() +
                         context.pinned.size();
    if (--context.users == 0 && alive > 0 && !poison) {
        std::fprintf(stderr, "a context was released before %zu of its handles\n", alive);
        std::abort();
    }
    return SUCCESS;
}

Result cuCtxGetCurrent(Context **context) {
    *context = current;
    return check_device(0);
}

Result cuCtxSetCurrent(Context *context) {
    current = context;
    return check_device(0);
}

Result cuMemAlloc_v2(char **buffer, size_t bytes) {
    ENTER();
    REQUIRE(bytes > 0, INVALID_VALUE);
    size_t room = memory_bytes();
    for (const auto &[_, size] : current->buffers) {
        room -= size;
    }
    REQUIRE(bytes <= room, OUT_OF_MEMORY);
    // The buffer ends where memory that cannot be touched begins, and starts as rubbish.
    const size_t open = whole_pages(bytes);
    void *pages = mmap(nullptr, open + GUARD_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(pages != MAP_FAILED && !mprotect(pages, open, PROT_READ | PROT_WRITE), OUT_OF_MEMORY);
    *buffer = (char *)pages + open - bytes;
    std::memset(*buffer, 0xcd, bytes);
    current->buffers[*buffer] = bytes;
    return SUCCESS;
}

Result cuMemFree_v2(char *buffer) {
    ENTER();
    REQUIRE(current->buffers.count(buffer), INVALID_VALUE);
    require_idle("memory was freed");
    const size_t bytes = current->buffers.extract(buffer).mapped(), open = whole_pages(bytes);
    munmap(buffer + bytes - open, open + GUARD_BYTES);
    return SUCCESS;
}

Result cuMemcpyHtoD_v2(char *to, const void *from, size_t bytes) {
    return copy(to, from, bytes, to);
}

Result cuMemcpyDtoH_v2(void *to, char *from, size_t bytes) {
    return copy(to, from, bytes, from);
}

Result cuMemcpyHtoDAsync_v2(char *to, char *from, size_t bytes, void *stream) {
    ENTER();
    REQUIRE(holds(current->buffers, to, bytes) && holds(current->pinned, from, bytes), INVALID_VALUE);
    pinned_bytes += bytes;
    return queue(stream, [=] { std::memcpy(to, from, bytes); });
}

Result cuMemcpyDtoHAsync_v2(char *to, char *from, size_t bytes, void *stream) {
    ENTER();
    REQUIRE(holds(current->pinned, to, bytes) && holds(current->buffers, from, bytes), INVALID_VALUE);
    pinned_bytes += bytes;
    return queue(stream, [=] { std::memcpy(to, from, bytes); });
}

Result cuMemcpyDtoDAsync_v2(char *to, char *from, size_t bytes, void *stream) {
    ENTER();
    REQUIRE(holds(current->buffers, to, bytes) && holds(current->buffers, from, bytes), INVALID_VALUE);
    return queue(stream, [=] { std::memcpy(to, from, bytes); });
}

Result cuMemsetD8Async(char *to, unsigned char value, size_t bytes, void *stream) {
    ENTER();
    REQUIRE(holds(current->buffers, to, bytes), INVALID_VALUE);
    return queue(stream, [=] { std::memset(to, value, bytes); });
}

Result cuMemHostAlloc(char **memory, size_t bytes, unsigned flags) {
    ENTER();
    REQUIRE(bytes > 0 && flags == 0, INVALID_VALUE);
    current->pinned[*memory = new char[bytes]] = bytes;
    return SUCCESS;
}

Result cuMemFreeHost(char *memory) {
    ENTER();
    REQUIRE(current->pinned.erase(memory), INVALID_VALUE);
    require_idle("pinned memory was freed");
    delete[] memory;
    return SUCCESS;
}

Result cuPointerGetAttribute(int *value, int attribute, char *address) {
    const int device_ordinal = 9;
    REQUIRE(attribute == device_ordinal, INVALID_VALUE);
    for (*value = 0; *value < DEVICES; ++*value) {
        if (holds(contexts[*value].buffers, address, 1)) return SUCCESS;
    }
    return INVALID_VALUE;
}

Result cuModuleLoadData(Module **module, const void *data) {
    ENTER();
    const Image image = inspect(data);
    const bool is_kin = image.is_ptx || image.architecture / 10 == architecture() / 10;
    REQUIRE(is_kin && image.architecture <= architecture(), NO_BINARY_FOR_GPU);
    void *library = build_for_host(image);
    REQUIRE(library, INVALID_IMAGE);
    current->modules.insert(*module = new Module{library, {}});
    return SUCCESS;
}

Result cuModuleUnload(Module *module) {
    ENTER();
    REQUIRE(current->modules.erase(module), INVALID_HANDLE);
    require_idle("a module was unloaded");
    dlclose(module->library);
    delete module;
    return SUCCESS;
}

Result cuModuleGetFunction(Kernel **kernel, Module *module, const char *name) {
    ENTER();
    REQUIRE(current->modules.count(module), INVALID_HANDLE);
    const auto find = [&](std::string symbol) { return dlsym(module->library, symbol.c_str()); };
    const auto entry = (kiln_entry)find("kiln_entry_" + std::string(name));
    REQUIRE(entry, NOT_FOUND);
    *kernel = &module->kernels.emplace_back(Kernel{
        entry,
        (kiln_thread *)find("kiln_running"),
        (void (*)())find("kiln_spoil_shared"),
        *(unsigned *)find("kiln_bound_" + std::string(name)),
    });
    return SUCCESS;
}

Result cuLaunchKernel(Kernel *kernel, unsigned bx, unsigned by, unsigned bz, unsigned tx,
                      unsigned ty, unsigned tz, unsigned shared_bytes, void *stream,
                      void **parameters, void **extra) {
    ENTER();
    REQUIRE(is_loaded(kernel) && !stream, INVALID_HANDLE);
    const unsigned long long threads = 1ull * tx * ty * tz;
    REQUIRE(threads > 0 && threads <= 1024 && threads <= kernel->most_threads, INVALID_VALUE);
    REQUIRE(bx > 0 && by > 0 && bz > 0 && bx <= 0x7fffffff, INVALID_VALUE);
    REQUIRE(tz <= 64 && by <= 65535 && bz <= 65535 && !shared_bytes && !extra, INVALID_VALUE);
    make_copies(current->queued++);
    if (!pending) {
        const Result results[] = {SUCCESS, ILLEGAL_ADDRESS, ILLEGAL_INSTRUCTION, LAUNCH_FAILED};
        pending = results[int(run_grid(*kernel, {bx, by, bz}, {tx, ty, tz}, parameters))];
    }
    return SUCCESS;
}

Result cuEventCreate(Event **event, unsigned flags) {
    ENTER();
    const unsigned disable_timing = 2;
    REQUIRE(!(flags & disable_timing), INVALID_VALUE);
    current->events.insert(*event = new Event{});
    return SUCCESS;
}

Result cuEventDestroy_v2(Event *event) {
    ENTER();
    REQUIRE(current->events.erase(event), INVALID_HANDLE);
    delete event;
    return SUCCESS;
}

Result cuEventRecord(Event *event, void *stream) {
    ENTER();
    REQUIRE(current->events.count(event) && !stream, INVALID_HANDLE);
    *event = {std::chrono::steady_clock::now(), current->queued};
    return SUCCESS;
}

Result cuEventSynchronize(Event *event) {
    ENTER();
    REQUIRE(current->events.count(event), INVALID_HANDLE);
    return wait(event->position);
}

// The first query finds the work still running, and the next finds it done.
Result cuEventQuery(Event *event) {
    ENTER();
    REQUIRE(current->events.count(event), INVALID_HANDLE);
    REQUIRE(event->position > current->awaited, SUCCESS);
    wait(event->position);
    return NOT_READY;
}

Result cuStreamSynchronize(void *stream) {
    ENTER();
    REQUIRE(stream, wait(current->queued));
    last_foreign_stream = long(stream);
    return SUCCESS;
}

long stand_in_waits() { return waits; }
long stand_in_pinned_bytes() { return pinned_bytes; }
long stand_in_last_foreign_stream() { return last_foreign_stream; }

Result cuEventElapsedTime(float *milliseconds, Event *start, Event *end) {
    ENTER();
    for (Event *event : {start, end}) {
        REQUIRE(current->events.count(event) && event->time, INVALID_HANDLE);
        REQUIRE(event->position <= current->awaited, NOT_READY);
    }
    *milliseconds = std::chrono::duration<float, std::milli>(*end->time - *start->time).count();
    return SUCCESS;
}
}
