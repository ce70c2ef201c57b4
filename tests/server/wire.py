"""Requests written by hand, for what a polite client will not do."""

import socket


def send(server, path, method="GET", **headers):
    """Send a request's head, and return the connection as a file."""
    headers = {"Host": f"127.0.0.1:{server.port}", **headers}
    lines = [f"{name.replace('_', '-')}: {value}" for name, value in headers.items()]
    with socket.create_connection(("127.0.0.1", server.port), timeout=30) as connection:
        connection.sendall("\r\n".join([f"{method} {path} HTTP/1.1", *lines, "", ""]).encode())
        return connection.makefile("rb")


def open_socket(server, path, **headers):
    return send(
        server,
        path,
        Connection="Upgrade",
        Upgrade="websocket",
        Sec_WebSocket_Version="13",
        Sec_WebSocket_Key="A" * 22 + "==",
        **headers,
    )


def status(stream):
    """Read a response's head."""
    code = int(stream.readline().split()[1])
    while stream.readline().strip():
        pass
    return code


def socket_status(server, path, **headers):
    with open_socket(server, path, **headers) as stream:
        return status(stream)
