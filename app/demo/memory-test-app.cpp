/* A program to practise on, after Microsoft's memory footprint exercise. Its trace has a step,
 * ten spikes, a slow leak and a custom heap. */
#include <sys/mman.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <thread>

#include <VSCustomNativeHeapEtwProvider.h>

constexpr size_t MB = 1 << 20;
constexpr double FULL_SECONDS = 30;
constexpr int N_SPIKES = 10;
/* The run is counted in ticks, so a shorter one makes the same allocations. */
constexpr int TICKS_PER_SECOND = 32;
constexpr int N_TICKS = static_cast<int>(FULL_SECONDS) * TICKS_PER_SECOND;
constexpr int TICKS_PER_SPIKE = N_TICKS / N_SPIKES;
constexpr double SPIKE_TICKS = 0.1 * TICKS_PER_SECOND;

class Schedule
{
  public:
    explicit Schedule(double seconds) : tick_(seconds / N_TICKS)
    {
    }

    void WaitUntil(int tick) const
    {
        std::this_thread::sleep_until(start_ + tick_ * tick);
    }

    void Wait(double ticks) const
    {
        std::this_thread::sleep_for(tick_ * ticks);
    }

  private:
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
    std::chrono::duration<double> tick_;
};

struct Foo {
    int x;
    int y;
};

template <typename T, size_t Size> class MemoryPool
{
  public:
    MemoryPool() = default;
    MemoryPool(const MemoryPool &) = delete;
    MemoryPool &operator=(const MemoryPool &) = delete;

    ~MemoryPool()
    {
        free(objects_);
    }

    __declspec(allocator) T *allocate()
    {
        if (!objects_ || n_used_ == Size / sizeof(T))
            return nullptr;
        T *object = &objects_[n_used_++];
        tracker_.AllocateEvent(object, sizeof(T));
        return object;
    }

  private:
    T *objects_ = static_cast<T *>(malloc(Size));
    size_t n_used_ = 0;
    VSHeapTracker::CHeapTracker tracker_{"MyCustomHeap"};
};

/* A macro, so that a commit's stack ends in the function that wants the memory. */
#define COMMIT(size)                                                                               \
    Touch(mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), size)

static void *Touch(void *memory, size_t size)
{
    if (!memory || memory == MAP_FAILED) {
        perror("memory-test-app");
        exit(EXIT_FAILURE);
    }
    return memset(memory, 1, size);
}

static void LoadDocument(const Schedule &schedule)
{
    void *document = Touch(malloc(4 * MB), 4 * MB);

    schedule.Wait(TICKS_PER_SECOND / 2.0);
    free(document);
}

static void ManipulateTemporaryBuffer(const Schedule &schedule)
{
    void *buffer = COMMIT(10 * MB);

    schedule.Wait(SPIKE_TICKS);
    munmap(buffer, 10 * MB);
}

static void Operation1(const Schedule &schedule)
{
    ManipulateTemporaryBuffer(schedule);
}

static void InnerLoopOperation()
{
    struct Record {
        char bytes[40];
    };
    static Record *latest;

    latest = new Record(); /* the one before it is never deleted */
    latest->bytes[0] = 1;
}

static double ParseSeconds(int argc, char **argv)
{
    if (argc == 1)
        return FULL_SECONDS;

    char *end = nullptr;
    double seconds = argc == 3 && strcmp(argv[1], "--seconds") == 0 ? strtod(argv[2], &end) : 0;
    if (seconds > 0 && seconds < 1e6 && end && !*end)
        return seconds;

    bool asked = strcmp(argv[1], "--help") == 0;
    fputs("usage: memory-test-app [--seconds N]\n\n"
          "Makes a step, ten spikes, a leak and a custom heap, in 30 seconds or in N.\n",
          asked ? stdout : stderr);
    exit(asked ? EXIT_SUCCESS : 2);
}

int main(int argc, char **argv)
{
    Schedule schedule(ParseSeconds(argc, argv));
    void *first = COMMIT(10 * MB);
    void *second = nullptr;

    /* Never destroyed, so that the pool and its objects are still there at the end. */
    static auto *pool = new MemoryPool<Foo, 8192>;
    for (int i = 0; i < 3; i++)
        pool->allocate();

    for (int tick = 0; tick < N_TICKS; tick++) {
        schedule.WaitUntil(tick);
        if (tick == TICKS_PER_SECOND / 2)
            LoadDocument(schedule);
        if (tick == N_TICKS / 2)
            second = COMMIT(10 * MB);
        if (tick % TICKS_PER_SPIKE == TICKS_PER_SPIKE / 2)
            Operation1(schedule);
        InnerLoopOperation();
    }
    schedule.WaitUntil(N_TICKS);
    munmap(first, 10 * MB);
    munmap(second, 10 * MB);
    return EXIT_SUCCESS;
}
