/* Makes the kernel allocate in known ways: workload SCENARIO COUNT. For the virtual machine. */
#include <err.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>
#include <sys/msg.h>
#include <sys/socket.h>
#include <unistd.h>

#define QUEUE_KEY 0x7d

static struct {
    long type;
    char text[200];
} message = {1};

static int must(long result)
{
    if (result < 0)
        err(1, "a system call failed");
    return (int)result;
}

static void open_pipe(void)
{
    int ends[2];

    must(pipe(ends));
    close(ends[0]);
    close(ends[1]);
}

/* The message stays in the kernel until some process receives it. */
static void send_message(void)
{
    must(msgsnd(must(msgget(QUEUE_KEY, IPC_CREAT | 0600)), &message, sizeof message.text, 0));
}

static void receive_message(void)
{
    must(msgrcv(must(msgget(QUEUE_KEY, IPC_CREAT | 0600)), &message, sizeof message.text, 0, 0));
}

/* The card's driver frees the buffers in its interrupt, and in bulk. */
static void send_packet(void)
{
    static int fd;
    struct sockaddr_in nobody = {AF_INET, htons(9), {htonl(0x0a000002)}};

    if (!fd)
        fd = must(socket(AF_INET, SOCK_DGRAM, 0));
    must(sendto(fd, &message, sizeof message, 0, (struct sockaddr *)&nobody, sizeof nobody));
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*step)(void);
    } scenarios[] = {
        {"pipes", open_pipe},
        {"send", send_message},
        {"receive", receive_message},
        {"packets", send_packet},
    };

    for (size_t i = 0; argc == 3 && i < sizeof scenarios / sizeof *scenarios; i++)
        if (strcmp(argv[1], scenarios[i].name) == 0) {
            for (long n = strtol(argv[2], NULL, 10); n > 0; n--)
                scenarios[i].step();
            return 0;
        }
    errx(2, "usage: workload SCENARIO COUNT");
}
