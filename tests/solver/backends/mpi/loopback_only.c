/* Preloaded into mpiexec, which otherwise listens on every interface whatever its options say. */
#include <netinet/in.h>
#include <sys/syscall.h>
#include <unistd.h>

int bind(int fd, __CONST_SOCKADDR_ARG addr, socklen_t len)
{
	const struct sockaddr *address = addr.__sockaddr__;
	struct sockaddr_in version_4;
	struct sockaddr_in6 version_6;
	if (address->sa_family == AF_INET) {
		version_4 = *addr.__sockaddr_in__;
		version_4.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
		address = (struct sockaddr *)&version_4;
	} else if (address->sa_family == AF_INET6) {
		version_6 = *addr.__sockaddr_in6__;
		version_6.sin6_addr = in6addr_loopback;
		address = (struct sockaddr *)&version_6;
	}
	return (int)syscall(SYS_bind, fd, address, len);
}
