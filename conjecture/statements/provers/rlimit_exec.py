"""Supervise a command: `rlimit_exec.py PARENT_PID CPU_SECONDS MEMORY_BYTES OUTPUT_BYTES ARGV...`

The command and its descendants are killed at a limit, on SIGTERM, or when `PARENT_PID` exits.
It is a script because setting limits between `fork` and `exec` can deadlock a parent with threads,
and because it must outlive a parent that gets SIGKILL.
"""

import os
import signal
import sys
import time

EXIT_WALL_TIMEOUT = 123
EXIT_CPU_TIMEOUT = 124
EXIT_CANNOT_EXECUTE = 127
EXIT_KILLED = 137
# macOS rejects RLIMIT_AS and Windows has no rlimits, so there the usage is polled instead.
USES_RLIMITS = sys.platform == "linux"
_POLL_SECONDS = 0.05


def _get_deadline(cpu_seconds: float) -> float:
    """Return the monotonic time at which a command that uses little CPU counts as hung."""
    return time.monotonic() + 3 * cpu_seconds + 1


def _execute_with_rlimits(
    command: list[str], cpu_seconds: float, memory_bytes: int, output_bytes: int
) -> None:
    import resource

    limits = {
        resource.RLIMIT_AS: memory_bytes,
        resource.RLIMIT_FSIZE: output_bytes,
        resource.RLIMIT_CORE: 0,
    }
    for name, limit in limits.items():
        current = resource.getrlimit(name)[0]
        if current == resource.RLIM_INFINITY or limit < current:
            try:  # noqa: SIM105 - importing contextlib would slow every prover run
                resource.setrlimit(name, (limit, limit))
            except ValueError, OSError:
                pass  # some sandboxes reject a limit; the timers still apply
    # Python ignores these signals, and `exec` preserves both that setting and the timer.
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.setitimer(signal.ITIMER_PROF, cpu_seconds)
    os.execvp(command[0], command)


def run_with_rlimits(
    command: list[str], parent_pid: int, cpu_seconds: float, memory_bytes: int, output_bytes: int
) -> int:
    """Run `command` under limits that the kernel enforces, and return its exit code."""
    signals = {signal.SIGCHLD, signal.SIGTERM}
    previous_mask = signal.pthread_sigmask(signal.SIG_BLOCK, signals)
    if (pid := os.fork()) == 0:
        try:
            os.setpgid(0, 0)
            signal.pthread_sigmask(signal.SIG_SETMASK, previous_mask)
            _execute_with_rlimits(command, cpu_seconds, memory_bytes, output_bytes)
        except OSError as error:
            print(f"cannot execute {command[0]}: {error.strerror}", file=sys.stderr, flush=True)
        finally:
            os._exit(EXIT_CANNOT_EXECUTE)
    deadline = _get_deadline(cpu_seconds)
    is_hung = False
    # WNOWAIT keeps the process group's id reserved until the group has been killed.
    while not os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
        received = signal.sigtimedwait(signals, _POLL_SECONDS)
        is_hung = time.monotonic() > deadline
        is_terminated = received is not None and received.si_signo == signal.SIGTERM
        if is_hung or is_terminated or os.getppid() != parent_pid:
            break
    try:
        os.killpg(pid, signal.SIGKILL)
    except ProcessLookupError:
        os.kill(pid, signal.SIGKILL)  # it has not called `setpgid` yet
    exit_code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    if is_hung or exit_code == -signal.SIGPROF:
        return EXIT_WALL_TIMEOUT if is_hung else EXIT_CPU_TIMEOUT
    return exit_code if exit_code >= 0 else 128 - exit_code


def run_with_polling(
    command: list[str], parent_pid: int, cpu_seconds: float, memory_bytes: int, output_bytes: int
) -> int:
    """Run `command`, polling its CPU time, resident memory and output; return its exit code."""
    from contextlib import suppress

    import psutil

    signal.signal(signal.SIGTERM, lambda *_: sys.exit(EXIT_KILLED))
    parent = psutil.Process(parent_pid)
    deadline = _get_deadline(cpu_seconds)
    try:
        process = psutil.Popen(command)
    except OSError as error:
        print(f"cannot execute {command[0]}: {error.strerror}", file=sys.stderr)
        return EXIT_CANNOT_EXECUTE
    process_tree = [process]
    try:
        while (exit_code := process.poll()) is None:
            with suppress(psutil.NoSuchProcess):
                if not parent.is_running() or parent.status() == psutil.STATUS_ZOMBIE:
                    return EXIT_KILLED
                process_tree = [process, *process.children(recursive=True)]
                if sum(sum(member.cpu_times()[:2]) for member in process_tree) > cpu_seconds:
                    return EXIT_CPU_TIMEOUT
                if sum(member.memory_info().rss for member in process_tree) > memory_bytes:
                    return EXIT_KILLED
            if os.fstat(sys.stdout.fileno()).st_size > output_bytes:
                return EXIT_KILLED
            if time.monotonic() > deadline:
                return EXIT_WALL_TIMEOUT
            time.sleep(_POLL_SECONDS / 5)
        return exit_code if 0 <= exit_code < 256 else EXIT_KILLED
    finally:
        for member in process_tree:
            with suppress(psutil.NoSuchProcess):
                member.kill()
        process.wait()


def main() -> None:
    parent_pid, cpu_seconds, memory_bytes, output_bytes, *command = sys.argv[1:]
    run_command = run_with_rlimits if USES_RLIMITS else run_with_polling
    sys.exit(
        run_command(
            command, int(parent_pid), float(cpu_seconds), int(memory_bytes), int(output_bytes)
        )
    )


if __name__ == "__main__":
    main()
