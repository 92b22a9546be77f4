"""Workers on a Dask cluster. Cellwire only connects to the scheduler, and listens on no port."""

import asyncio
import ipaddress
import logging
import socket
import threading
import uuid
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from importlib import metadata
from typing import Any
from urllib.parse import urlsplit

import psutil

from engine.errors import InputError
from engine.parallel.scheduler import MAX_WORKERS, Workers
from engine.parallel.tasks import Payload, forget, release

USUAL_PORT = 8786
CONNECT_SECONDS = 6
RECOUNT_SECONDS = 0.5
FORGET_SECONDS = 2
ALONE = "This computer does the jobs"


def scheduler_address(text: str) -> str:
    """In full. Given anything less, Dask's client may start a cluster of its own."""
    text = text.strip()
    try:
        parts = urlsplit(text if "://" in text else f"//{text}")
        port = "" if parts.port else f":{USUAL_PORT}"
        is_plain = not (parts.path.strip("/") or "@" in text or " " in text or parts.port == 0)
        if parts.scheme in ("tcp", "tls", "") and parts.hostname and is_plain:
            place = f"{parts.netloc.rstrip(':')}{port}"
            return f"{parts.scheme or _default_scheme(parts.hostname, place)}://{place}"
    except ValueError:
        pass
    raise InputError(
        f'"{text}" is not the address of a Dask scheduler. '
        f"Write it as tls://HOST:{USUAL_PORT}, or tcp://HOST:{USUAL_PORT} for an unencrypted one."
    )


class Cluster(Workers):
    """Workers may join and leave at any time. Raises InputError if the cluster cannot be used."""

    def __init__(self, address: str) -> None:
        self._address = scheduler_address(address)
        self._client = _connect(self._address)
        self.size, self._name = 0, uuid.uuid4().hex
        # Sending data and waiting for a result both block, so each call gets a thread.
        self._threads = ThreadPoolExecutor(MAX_WORKERS + 1, "cluster")
        self._sent: dict[str, tuple[str, Any]] = {}  # by kind: the key, and Dask's handle
        self._sending, self._closed = threading.Lock(), threading.Event()
        self._count_workers()
        self._threads.submit(self._keep_counting)

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **_: Any) -> Future[Any]:
        return self._threads.submit(self._call, function, arguments)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = True) -> None:
        """The cluster then drops this run's jobs and data, and stays up."""
        self._closed.set()
        if self._sent:
            with suppress(Exception):  # a lost scheduler can pass nothing on
                self._client.sync(
                    self._client.run,
                    forget,
                    self._name,
                    on_error="ignore",
                    callback_timeout=FORGET_SECONDS,
                )
        self._client.close()
        self._threads.shutdown(wait, cancel_futures=cancel_futures)

    def _call(self, function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
        handles = [self._handle(each) if isinstance(each, Payload) else each for each in arguments]
        return self._client.submit(function, *handles, pure=False).result()

    def _handle(self, payload: Payload) -> Any:
        """Workers copy it from each other. It is sent again only if all who had it are gone."""
        with self._sending:
            key, handle = self._sent.get(payload.kind, ("", None))
            if key != payload.key or handle.status != "finished":
                signed = payload._replace(sender=self._name)
                (handle,) = self._client.scatter([signed], hash=False, timeout=CONNECT_SECONDS)
                self._sent[payload.kind] = payload.key, handle
            return handle

    def _keep_counting(self) -> None:
        while not self._closed.wait(RECOUNT_SECONDS):
            self._count_workers()

    def _count_workers(self) -> None:
        try:
            threads = self._client.sync(self._client.nthreads, callback_timeout=CONNECT_SECONDS)
        except Exception:  # Dask has many ways to say that the connection is gone
            self.size, self.trouble = 0, f"The cluster at {self._address} is lost. {ALONE}."
            return
        self.size = min(sum(threads.values()), MAX_WORKERS)
        self.trouble = None if self.size else f"The cluster has no workers. {ALONE} until it has."


def _default_scheme(host: str, place: str) -> str:
    """Only an explicit tcp:// sends data to another computer unencrypted."""
    if _has_certificate():
        return "tls"
    if _is_this_computer(host):
        return "tcp"
    raise InputError(
        f"{place} is another computer, and Dask's configuration names no certificates, so your "
        'data would travel unencrypted. Set them as the manual\'s page "Cores and clusters" shows. '
        f"To send the data unencrypted on a network that you trust, write tcp://{place}."
    )


def _is_this_computer(host: str) -> bool:
    """Asks no name server, whose answer could differ by the time that Dask connects."""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host in ("localhost", socket.gethostname().lower())
    own = {each.address for card in psutil.net_if_addrs().values() for each in card}
    return address.is_loopback or address.is_unspecified or str(address) in own


def _has_certificate() -> bool:
    try:
        from distributed import Security
    except ImportError:
        raise InputError(
            'A cluster needs Dask. In Cellwire\'s folder, run: pip install ".[cluster]"'
        ) from None
    return bool(Security().get_tls_config_for_role("client")["cert"])


def _connect(address: str) -> Any:
    from distributed import Client

    # What matters is said in our own words; Dask would add tracebacks.
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    try:
        asyncio.run(_probe(address))
        client = Client(
            address, timeout=CONNECT_SECONDS, set_as_default=False, direct_to_workers=False
        )
    except InputError:
        raise
    except Exception as error:
        cause = str(error.__cause__ or error).rpartition(">: ")[2] or "no answer"
        raise InputError(
            f"Cannot reach a Dask scheduler at {address} ({cause}). Check that it is running, "
            "and whether it wants tls:// and certificates; or run without the cluster."
        ) from None
    try:
        _check_releases(client)
    except InputError:
        client.close()
        raise
    return client


async def _probe(address: str) -> None:
    """A client that fails to connect may take long to give up, and prints a traceback."""
    from distributed import Security, rpc

    options = Security().get_connection_args("client")
    if address.startswith("tls") and options["ssl_context"] is None:
        raise InputError(
            f"{address} needs certificates, and Dask's configuration names none. "
            'The manual\'s page "Cores and clusters" shows how to set them.'
        )
    async with rpc(address, connection_args=options, timeout=CONNECT_SECONDS) as scheduler:
        await asyncio.wait_for(scheduler.identity(), CONNECT_SECONDS + 1)


def _check_releases(client: Any) -> None:
    """Another release may compute other results."""
    advice = f"Install Cellwire {release()} where the cluster's scheduler and workers run."
    try:
        found = {
            client.run_on_scheduler(metadata.version, "cellwire"),
            *client.run(metadata.version, "cellwire", on_error="return").values(),
        }
    except Exception as error:
        raise InputError(f"The cluster cannot run Cellwire ({error}). {advice}") from None
    # A worker that is just leaving says nothing about the others.
    if others := {each for each in found if not isinstance(each, OSError)} - {release()}:
        raise InputError(f"The cluster has another Cellwire, or none ({others.pop()}). {advice}")
