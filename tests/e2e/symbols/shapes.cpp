// Functions of many shapes, without headers, so that it compiles for Linux and for Windows.
// NOLINTBEGIN: it is compiled for its symbols, and never run.
using Size = decltype(sizeof 0);
void *operator new(Size size);
extern "C" void *take(Size size);

#define INLINED __attribute__((always_inline)) inline
#define APART __attribute__((noinline))

struct Foo {
    long long value;
};

namespace shop
{

template <class T, int BlockSize> struct Pool {
    INLINED T *allocate()
    {
        T *block = static_cast<T *>(take(BlockSize));
        take(1);
        return block;
    }
};

template <class T> struct Box {
    APART explicit Box(int n) : item(take(n))
    {
        take(2);
    }
    APART ~Box()
    {
        take(3);
    }
    APART bool operator<(const Box &other) const
    {
        return take(4) < other.item;
    }
    APART explicit operator const T *() const
    {
        return static_cast<T *>(take(5)) + 1;
    }
    void *item;
};

namespace
{
INLINED void *hidden_inner(int n)
{
    return take(n) ? take(6) : nullptr;
}

APART void *hidden(int n)
{
    return hidden_inner(n) ? take(7) : nullptr;
}
} // namespace

APART bool overloaded(int n)
{
    Pool<Foo, 8192> pool;
    return pool.allocate() != hidden(n);
}

APART bool overloaded(const char *text)
{
    Box<Box<Foo>> box(*text);
    auto compare = [&](int n) APART { return take(n) && box < box; };
    return compare(*text) && static_cast<const Box<Foo> *>(box);
}

} // namespace shop

APART Foo *make_foo()
{
    return new Foo{8};
}

APART Foo **make_foo_pointer()
{
    return new Foo *{nullptr};
}

extern "C" APART int plain_c(int n)
{
    return take(n) != nullptr;
}
// NOLINTEND
