package io.github.headgatequota;

import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;

/** Runs work off the caller's thread. Its threads end when idle, so there is nothing to shut down. */
final class Background {
    private static final ThreadFactory DAEMONS = work -> {
        Thread thread = new Thread(work, "headgate");
        thread.setDaemon(true);
        return thread;
    };
    private static final Executor WORKERS = Executors.newCachedThreadPool(DAEMONS);
    private static final ScheduledThreadPoolExecutor TIMER = new ScheduledThreadPoolExecutor(1, DAEMONS);

    static {
        TIMER.setRemoveOnCancelPolicy(true);
        TIMER.setKeepAliveTime(1, TimeUnit.MINUTES);
        TIMER.allowCoreThreadTimeOut(true);
    }

    private Background() {
    }

    static void now(Runnable work) {
        WORKERS.execute(work);
    }

    /** The timer only hands over, so that one slow call delays no other. */
    static Future<?> after(Duration delay, Runnable work) {
        return TIMER.schedule(() -> now(work), delay.toNanos(), TimeUnit.NANOSECONDS);
    }
}
