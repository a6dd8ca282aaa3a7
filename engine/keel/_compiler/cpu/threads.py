"""The thread pool that compiled code calls, as LLVM IR over pthreads.

    void keel_parallel(void (*fn)(void *args, int64 task, int64 slot), void *args, int64 tasks, int64 slots)

runs `fn` once for each task, and returns when all are done and their writes are visible. No two tasks of a call run at
the same time with one slot. The caller is slot 0, and worker n is always slot n.

Each slot is dealt one contiguous run of tasks, so a thread meets the same rows in consecutive calls. A run is a single
atomic word: `slots`, `next` and `end`. Its owner takes tasks from the front and the others from the back. A thread
reads `fn` and `args` only after it has taken a task, when the call cannot end, so one that is late needs no handshake.

Threads share one pool, and a caller that finds it busy works alone. A device's thread has a pool of its own instead,
whose address it keeps under the pthread key in `KEY`.
"""

import functools
import signal
import time

from keel._compiler.cpu.processors import available
from keel._core.config import config

SYMBOL = "keel_parallel"
STATE = "keel_pool"
"""All that the shared pool knows. Zeros mean that it has no workers yet."""
KEY = "keel_pool_key"

MOST = 256
SPIN_NANOSECONDS = 200_000
"""How long an idle worker stays awake: longer than the Python between two calls in a training loop."""

_PAUSES_BETWEEN_YIELDS = 256
_BITS = 27  # Of `next` and of `end`. The caller runs more tasks than that by itself.
_STACK_BYTES = 8 << 20

# Byte offsets. What different threads write lies 128 bytes apart, since processors fetch cache lines in pairs.
_BUSY, _WORKERS, _AWAITED, _DONE = 0, 8, 16, 128
_FUNCTION, _ARGUMENTS, _ASLEEP, _MUTEX, _CONDITION = 8, 16, 128, 256, 384  # In a slot, which starts with its run.
_POOL, _NUMBER = 136, 144  # In a slot too: what its worker reads when it starts.
_SLOT_BYTES = 512
STATE_BYTES = _SLOT_BYTES * (1 + MOST)

_DECLARATIONS = {
    "pthread_create": "i32 @pthread_create(ptr, ptr, ptr, ptr)",
    "pthread_getspecific": "ptr @pthread_getspecific(i64)",
    "pthread_detach": "i32 @pthread_detach(i64)",
    "pthread_attr_init": "i32 @pthread_attr_init(ptr)",
    "pthread_attr_setstacksize": "i32 @pthread_attr_setstacksize(ptr, i64)",
    "pthread_attr_destroy": "i32 @pthread_attr_destroy(ptr)",
    "pthread_sigmask": "i32 @pthread_sigmask(i32, ptr, ptr)",
    "pthread_mutex_init": "i32 @pthread_mutex_init(ptr, ptr)",
    "pthread_mutex_lock": "i32 @pthread_mutex_lock(ptr)",
    "pthread_mutex_unlock": "i32 @pthread_mutex_unlock(ptr)",
    "pthread_cond_init": "i32 @pthread_cond_init(ptr, ptr)",
    "pthread_cond_wait": "i32 @pthread_cond_wait(ptr, ptr)",
    "pthread_cond_signal": "i32 @pthread_cond_signal(ptr)",
    "sigfillset": "i32 @sigfillset(ptr)",
    "sched_yield": "i32 @sched_yield()",
    "clock_gettime": "i32 @clock_gettime(i32, ptr)",
}
EXTERNALS = list(_DECLARATIONS)


def count() -> int:
    """How many threads code is compiled for."""
    return min(config.cpu_threads or _automatic(), MOST)


# Asked once, so that all of a process's code agrees, and its results repeat.
_automatic = functools.cache(available)


def _slot(name: str, number: str) -> str:
    return f"{name} = getelementptr [{_SLOT_BYTES} x i8], ptr %pool, i64 {number}, i64 {_SLOT_BYTES}"


def _field(name: str, offset: int, of: str = "%pool") -> str:
    return f"{name} = getelementptr i8, ptr {of}, i64 {offset}"


def _unpack(word: str) -> str:
    return f"""{word}.slots = lshr i64 {word}, {2 * _BITS}
  {word}.high = lshr i64 {word}, {_BITS}
  {word}.next = and i64 {word}.high, {(1 << _BITS) - 1}
  {word}.end = and i64 {word}, {(1 << _BITS) - 1}
  {word}.some = icmp ult i64 {word}.next, {word}.end"""


# Runs what is left of one slot's run, and returns how many tasks that was.
_DRAIN = f"""
define internal i64 @drain(ptr %pool, i64 %owner, i64 %me) noinline nounwind {{
entry:
  {_slot("%run", "%owner")}
  %mine = icmp eq i64 %owner, %me
  %step = select i1 %mine, i64 {1 << _BITS}, i64 -1
  br label %look
look:
  %count = phi i64 [0, %entry], [%count, %claim], [%more, %perform]
  %word = load atomic i64, ptr %run monotonic, align 8
  {_unpack("%word")}
  %invited = icmp ult i64 %me, %word.slots
  %wanted = and i1 %word.some, %invited
  br i1 %wanted, label %claim, label %leave
claim:
  %rest = add i64 %word, %step
  %outcome = cmpxchg ptr %run, i64 %word, i64 %rest acquire monotonic
  %won = extractvalue {{i64, i1}} %outcome, 1
  br i1 %won, label %perform, label %look
perform:
  %last = sub i64 %word.end, 1
  %task = select i1 %mine, i64 %word.next, i64 %last
  %fn.field = getelementptr i8, ptr %run, i64 {_FUNCTION}
  %args.field = getelementptr i8, ptr %run, i64 {_ARGUMENTS}
  %fn = load ptr, ptr %fn.field
  %args = load ptr, ptr %args.field
  call void %fn(ptr %args, i64 %task, i64 %me)
  %more = add i64 %count, 1
  br label %look
leave:
  ret i64 %count
}}"""

# Slot n wakes slots 2n + 1 and 2n + 2, so that no thread makes more than two system calls before it starts to work.
_WAKE = f"""
define internal void @wake(ptr %pool, i64 %me, i64 %slots) noinline nounwind {{
entry:
  %twice = shl i64 %me, 1
  %last = add i64 %twice, 2
  br label %next
next:
  %before = phi i64 [%twice, %entry], [%other, %look], [%other, %signal]
  %other = add i64 %before, 1
  %child = icmp ule i64 %other, %last
  %invited = icmp ult i64 %other, %slots
  %wanted = and i1 %child, %invited
  br i1 %wanted, label %look, label %leave
look:
  {_slot("%slot", "%other")}
  %flag = getelementptr i8, ptr %slot, i64 {_ASLEEP}
  %asleep = load atomic i64, ptr %flag seq_cst, align 8
  %awake = icmp eq i64 %asleep, 0
  br i1 %awake, label %next, label %signal
signal:
  %mutex = getelementptr i8, ptr %slot, i64 {_MUTEX}
  %condition = getelementptr i8, ptr %slot, i64 {_CONDITION}
  call i32 @pthread_mutex_lock(ptr %mutex)
  store atomic i64 0, ptr %flag monotonic, align 8
  call i32 @pthread_mutex_unlock(ptr %mutex)
  call i32 @pthread_cond_signal(ptr %condition)
  br label %next
leave:
  ret void
}}"""


def _worker(pause: str, clock: int) -> str:
    """A worker raises its flag and then looks at its run, and a caller does the reverse, so one sees the other."""
    return f"""
define internal ptr @worker(ptr %run) nounwind {{
entry:
  %time = alloca [2 x i64]
  {_field("%pool.field", _POOL, "%run")}
  {_field("%me.field", _NUMBER, "%run")}
  %pool = load ptr, ptr %pool.field
  %me = load i64, ptr %me.field
  {_field("%done.field", _DONE)}
  %flag = getelementptr i8, ptr %run, i64 {_ASLEEP}
  %mutex = getelementptr i8, ptr %run, i64 {_MUTEX}
  %condition = getelementptr i8, ptr %run, i64 {_CONDITION}
  br label %spin
spin:
  %turn = phi i64 [0, %entry], [0, %onward], [0, %woken], [%turns, %wait], [%turns, %rest]
  %deadline = phi i64 [0, %entry], [0, %onward], [0, %woken], [%deadline, %wait], [%limit, %rest]
  %word = load atomic i64, ptr %run monotonic, align 8
  {_unpack("%word")}
  br i1 %word.some, label %work, label %wait
wait:
  {pause}
  %turns = add i64 %turn, 1
  %phase = urem i64 %turns, {_PAUSES_BETWEEN_YIELDS}
  %due = icmp eq i64 %phase, 0
  br i1 %due, label %rest, label %spin
rest:
  call i32 @sched_yield()
  call i32 @clock_gettime(i32 {clock}, ptr %time)
  %seconds = load i64, ptr %time
  %fraction.field = getelementptr i64, ptr %time, i64 1
  %fraction = load i64, ptr %fraction.field
  %whole = mul i64 %seconds, 1000000000
  %now = add i64 %whole, %fraction
  %later = add i64 %now, {SPIN_NANOSECONDS}
  %first = icmp eq i64 %deadline, 0
  %limit = select i1 %first, i64 %later, i64 %deadline
  %patient = icmp slt i64 %now, %limit
  br i1 %patient, label %spin, label %drowse
drowse:
  call i32 @pthread_mutex_lock(ptr %mutex)
  store atomic i64 1, ptr %flag seq_cst, align 8
  %again = load atomic i64, ptr %run seq_cst, align 8
  {_unpack("%again")}
  br i1 %again.some, label %woken, label %sleep
sleep:
  call i32 @pthread_cond_wait(ptr %condition, ptr %mutex)
  br label %woken
woken:
  store atomic i64 0, ptr %flag monotonic, align 8
  call i32 @pthread_mutex_unlock(ptr %mutex)
  %latest = load atomic i64, ptr %run monotonic, align 8
  %latest.slots = lshr i64 %latest, {2 * _BITS}
  %dealt = icmp ne i64 %latest.slots, 0
  br i1 %dealt, label %work, label %spin
work:
  %slots = phi i64 [%word.slots, %spin], [%latest.slots, %woken]
  call void @wake(ptr %pool, i64 %me, i64 %slots)
  br label %visit
visit:
  %owner = phi i64 [%me, %work], [%neighbour, %onward]
  %count = call i64 @drain(ptr %pool, i64 %owner, i64 %me)
  %none = icmp eq i64 %count, 0
  br i1 %none, label %onward, label %report
report:
  atomicrmw add ptr %done.field, i64 %count release
  br label %onward
onward:
  %beyond = add i64 %owner, 1
  %wraps = icmp eq i64 %beyond, %slots
  %neighbour = select i1 %wraps, i64 0, i64 %beyond
  %own = load atomic i64, ptr %run monotonic, align 8
  {_unpack("%own")}
  %round = icmp eq i64 %neighbour, %me
  %stop = or i1 %round, %own.some
  br i1 %stop, label %spin, label %visit
}}"""


def _hire(set_mask: int) -> str:
    """A thread inherits the signals that its creator blocks. If it cannot start, the others take its tasks."""
    return f"""
define internal void @hire(ptr %pool, i64 %known, i64 %wanted) noinline nounwind {{
entry:
  %all = alloca [16 x i64]
  %usual = alloca [16 x i64]
  %attributes = alloca [16 x i64]
  %thread = alloca i64
  {_field("%workers.field", _WORKERS)}
  store i64 %wanted, ptr %workers.field
  call i32 @sigfillset(ptr %all)
  call i32 @pthread_sigmask(i32 {set_mask}, ptr %all, ptr %usual)
  call i32 @pthread_attr_init(ptr %attributes)
  call i32 @pthread_attr_setstacksize(ptr %attributes, i64 {_STACK_BYTES})
  br label %next
next:
  %before = phi i64 [%known, %entry], [%number, %start], [%number, %started]
  %number = add i64 %before, 1
  %more = icmp ule i64 %number, %wanted
  br i1 %more, label %start, label %leave
start:
  {_slot("%slot", "%number")}
  %mutex = getelementptr i8, ptr %slot, i64 {_MUTEX}
  %condition = getelementptr i8, ptr %slot, i64 {_CONDITION}
  call i32 @pthread_mutex_init(ptr %mutex, ptr null)
  call i32 @pthread_cond_init(ptr %condition, ptr null)
  {_field("%pool.field", _POOL, "%slot")}
  {_field("%number.field", _NUMBER, "%slot")}
  store ptr %pool, ptr %pool.field
  store i64 %number, ptr %number.field
  %error = call i32 @pthread_create(ptr %thread, ptr %attributes, ptr @worker, ptr %slot)
  %failed = icmp ne i32 %error, 0
  br i1 %failed, label %next, label %started
started:
  %handle = load i64, ptr %thread
  call i32 @pthread_detach(i64 %handle)
  br label %next
leave:
  call i32 @pthread_attr_destroy(ptr %attributes)
  call i32 @pthread_sigmask(i32 {set_mask}, ptr %usual, ptr null)
  ret void
}}"""


def _parallel(pause: str) -> str:
    """The count of tasks that workers have done only grows, so a caller never writes to its cache line."""
    return f"""
define void @{SYMBOL}(ptr %fn, ptr %args, i64 %tasks, i64 %offered) nounwind {{
entry:
  %useful = call i64 @llvm.smin.i64(i64 %offered, i64 %tasks)
  %slots = call i64 @llvm.smin.i64(i64 %useful, i64 {MOST})
  %several = icmp sgt i64 %slots, 1
  %fits = icmp slt i64 %tasks, {1 << _BITS}
  %shared = and i1 %several, %fits
  br i1 %shared, label %ask, label %alone
ask:
  %key = load i64, ptr @{KEY}
  %private = call ptr @pthread_getspecific(i64 %key)
  %has.none = icmp eq ptr %private, null
  %pool = select i1 %has.none, ptr @{STATE}, ptr %private
  {_field("%busy.field", _BUSY)}
  {_field("%workers.field", _WORKERS)}
  {_field("%awaited.field", _AWAITED)}
  {_field("%done.field", _DONE)}
  %busy = atomicrmw xchg ptr %busy.field, i64 1 acquire
  %free = icmp eq i64 %busy, 0
  br i1 %free, label %muster, label %alone
alone:
  %task = phi i64 [0, %entry], [0, %ask], [%following, %perform]
  %left = icmp slt i64 %task, %tasks
  br i1 %left, label %perform, label %leave
perform:
  call void %fn(ptr %args, i64 %task, i64 0)
  %following = add i64 %task, 1
  br label %alone
muster:
  %known = load i64, ptr %workers.field
  %wanted = sub i64 %slots, 1
  %heading = shl i64 %slots, {2 * _BITS}
  %short = icmp ult i64 %known, %wanted
  br i1 %short, label %grow, label %deal
grow:
  call void @hire(ptr %pool, i64 %known, i64 %wanted)
  br label %deal
deal:
  %number = phi i64 [0, %muster], [0, %grow], [%dealt, %deal]
  %start = phi i64 [0, %muster], [0, %grow], [%end, %deal]
  %dealt = add i64 %number, 1
  %scaled = mul i64 %dealt, %tasks
  %rounded = add i64 %scaled, %wanted
  %end = udiv i64 %rounded, %slots
  {_slot("%run", "%number")}
  %fn.field = getelementptr i8, ptr %run, i64 {_FUNCTION}
  %args.field = getelementptr i8, ptr %run, i64 {_ARGUMENTS}
  store ptr %fn, ptr %fn.field
  store ptr %args, ptr %args.field
  %high = shl i64 %start, {_BITS}
  %range = or i64 %high, %end
  %word = or i64 %heading, %range
  store atomic i64 %word, ptr %run release, align 8
  %all = icmp eq i64 %dealt, %slots
  br i1 %all, label %announce, label %deal
announce:
  fence seq_cst
  call void @wake(ptr %pool, i64 0, i64 %slots)
  %earlier = load i64, ptr %awaited.field
  %total = add i64 %earlier, %tasks
  br label %visit
visit:
  %owner = phi i64 [0, %announce], [%neighbour, %visit]
  %owed = phi i64 [%total, %announce], [%awaited, %visit]
  %count = call i64 @drain(ptr %pool, i64 %owner, i64 0)
  %awaited = sub i64 %owed, %count
  %neighbour = add i64 %owner, 1
  %round = icmp eq i64 %neighbour, %slots
  br i1 %round, label %join, label %visit
join:
  %turn = phi i64 [0, %visit], [%turns, %wait], [%turns, %rest]
  %done = load atomic i64, ptr %done.field acquire, align 8
  %complete = icmp eq i64 %done, %awaited
  br i1 %complete, label %release, label %wait
wait:
  {pause}
  %turns = add i64 %turn, 1
  %phase = urem i64 %turns, {_PAUSES_BETWEEN_YIELDS}
  %due = icmp eq i64 %phase, 0
  br i1 %due, label %rest, label %join
rest:
  call i32 @sched_yield()
  br label %join
release:
  store i64 %awaited, ptr %awaited.field
  store atomic i64 0, ptr %busy.field release, align 8
  br label %leave
leave:
  ret void
}}"""


def source(triple: str) -> str:
    """The module that defines `SYMBOL`, `STATE` and `KEY`."""
    declarations = ["i64 @llvm.smin.i64(i64, i64)", *_DECLARATIONS.values()]
    pause = ""
    if triple.startswith("x86_64"):
        pause = "call void @llvm.x86.sse2.pause()"
        declarations.append("void @llvm.x86.sse2.pause()")
    elif triple.startswith(("aarch64", "arm64")):
        pause = "call void @llvm.aarch64.isb(i32 15)"  # `yield` takes no time on most cores.
        declarations.append("void @llvm.aarch64.isb(i32)")
    return "\n".join(
        [
            f"@{STATE} = global [{STATE_BYTES} x i8] zeroinitializer, align 128",
            f"@{KEY} = global i64 0",
            *[_DRAIN, _WAKE, _worker(pause, time.CLOCK_MONOTONIC), _hire(int(signal.SIG_SETMASK)), _parallel(pause)],
            *(f"declare {declaration}" for declaration in declarations),
        ]
    )
