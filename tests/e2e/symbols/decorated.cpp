// Makes a Windows compiler decorate names in as many ways as it can.
// NOLINTBEGIN: it is compiled for its symbols, and never run.
struct Plain {
    int field;
    void method(int) const
    {
    }
};
struct Other {
    virtual void run()
    {
    }
    virtual ~Other()
    {
    }
};
struct Second {
    virtual void walk()
    {
    }
};
struct Both : Other, Second {
    void walk() override
    {
    }
};
struct Diamond : virtual Other {
    Diamond()
    {
    }
    void run() override
    {
    }
};
union Either {
};
enum class Colour {
    red
};
int global;
void function(int, ...)
{
}

namespace outer::inner
{
template <class... T> struct List {
    template <class U> explicit List(U)
    {
    }
    ~List()
    {
    }
    template <class U> explicit operator U *()
    {
        return nullptr;
    }
    explicit operator bool() const
    {
        return true;
    }
    void operator()(List, List &, const Plain *, const Plain *) &&
    {
    }
    void operator<<=(int)
    {
    }
    static void *operator new[](decltype(sizeof 0)) noexcept
    {
        return nullptr;
    }
};
} // namespace outer::inner
using outer::inner::List;

namespace
{
struct Hidden {
};
} // namespace

template <class... T> void types()
{
}
template <long long... N> void numbers()
{
}
template <int *P, void (*F)(int, ...), void (Plain::*M)(int) const, int &R> void pointers()
{
}
template <template <class...> class T> void templates()
{
}
template <class T> bool operator<(List<T>, List<T>)
{
    return false;
}
template <class T> struct Holder {
    static Plain instance;
};
Plain make();
template <class T> Plain Holder<T>::instance = make();
Other with_destructor;

inline void with_locals(Plain *, Plain *, List<int> (*)(Plain *))
{
    struct Local {
        static void method()
        {
        }
    };
    Local::method();
    [](auto) {}(Local{});
    types<Local>();
}

void use()
{
    types<>();
    types<char, signed char, unsigned char, short, unsigned short, int, unsigned, long,
          unsigned long, long long, unsigned long long, float, double, long double, bool, wchar_t,
          char16_t, char32_t, void, decltype(nullptr)>();
    types<const int, int *, const char *const *, volatile int &, Plain &&, Either, Colour>();
    types<int[3], int (*)[2][40], const char (&)[17], int Plain::*>();
    types<void(int), Plain (*)(Plain *, Plain *), void (Plain::*)(int) const, int (&)(char, ...)>();
    types<List<>, List<List<int>, List<int>>, List<List<Plain, Plain>, Plain>, Hidden>();
    numbers<0, 1, 10, 11, -1, 8192, -5000000000>();
    pointers<&global, function, &Plain::method, global>();
    templates<List>();
    List<int, Plain> list(1.0);
    (void)static_cast<bool>(list);
    (void)static_cast<Plain *>(list);
    list <<= 1;
    List<int, Plain>('c')(list, list, nullptr, nullptr);
    (void)(List<int>(1) < List<int>(2));
    List<int>::operator new[](1);
    with_locals(&Holder<int>::instance, nullptr, nullptr);
    new Both;
    new Diamond;
}
// NOLINTEND
