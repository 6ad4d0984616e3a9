/* UCX, except for the fault that FAULT names. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <uct/api/uct.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

static int has(const char *fault) { return !strcmp(getenv("FAULT"), fault); }

const char *ucp_get_version_string(void) {
    if (has("loopback")) return "1.20.0";
    return has("old") ? "1.9.0" : has("new") ? "2.0.0" : REAL(ucp_get_version_string)();
}

int uct_iface_is_reachable(const uct_iface_h iface, const uct_device_addr_t *device, const uct_iface_addr_t *address) {
    return !has("loopback") && REAL(uct_iface_is_reachable)(iface, device, address);
}

/* Like a segment in /dev/shm, but for long enough to aim a signal at. */
static void make_passing_file(void) {
    close(creat("segment", 0600));
    for (int step = 0; step < 20; step++) usleep(10000);
    unlink("segment");
}

ucs_status_t uct_iface_query(uct_iface_h iface, uct_iface_attr_t *attr) {
    if (has("linger")) make_passing_file();
    if (has("segfault")) raise(SIGSEGV);
    if (has("refuse")) return UCS_ERR_IO_ERROR;
    if (has("chatter")) write(STDOUT_FILENO, "chatter\n", 8);
    return REAL(uct_iface_query)(iface, attr);
}

ucs_status_t uct_md_query_tl_resources(uct_md_h md, uct_tl_resource_desc_t **found, unsigned *count) {
    ucs_status_t status = REAL(uct_md_query_tl_resources)(md, found, count);
    if (has("cuda") && *count && !strcmp((*found)->tl_name, "self")) strcpy((*found)->tl_name, "cuda_copy");
    return status;
}

static uct_am_callback_t handlers[UCT_AM_ID_MAX];
static void *arguments[UCT_AM_ID_MAX];

static ucs_status_t deliver(void *slot, void *data, size_t length, unsigned flags) {
    size_t id = (size_t)slot;
    if (has("abort")) abort();
    if (has("drop")) return UCS_OK;
    if (has("corrupt")) ((char *)data)[length - 1] ^= 1;
    if (has("corrupt-data") && length > 1024) ((char *)data)[1000] ^= 1;
    /* Timed messages have id 0. */
    if (has("truncate") && id == 0) length--;
    return handlers[id](arguments[id], data, length, flags);
}

ucs_status_t uct_iface_set_am_handler(uct_iface_h iface, uint8_t id, uct_am_callback_t handler, void *argument,
                                      uint32_t flags) {
    handlers[id] = handler;
    arguments[id] = argument;
    return REAL(uct_iface_set_am_handler)(iface, id, deliver, (void *)(size_t)id, flags);
}
