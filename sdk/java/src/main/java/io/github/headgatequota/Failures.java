package io.github.headgatequota;

import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** Passes on the failures that are thrown to no caller. */
final class Failures {
    private static final System.Logger LOG = System.getLogger("headgate");
    private static final long LOG_INTERVAL = TimeUnit.SECONDS.toNanos(10);

    private final Consumer<HeadgateException> callback;
    private long nextLog = System.nanoTime();

    Failures(Consumer<HeadgateException> callback) {
        this.callback = callback;
    }

    void tell(HeadgateException failure) {
        if (callback == null) {
            log(failure);
            return;
        }
        try {
            callback.accept(failure);
        } catch (RuntimeException broken) {
            // A fault in the callback must not take the fallback's place.
            log(broken);
        }
    }

    private synchronized void log(RuntimeException failure) {
        if (System.nanoTime() - nextLog >= 0) {
            nextLog = System.nanoTime() + LOG_INTERVAL;
            LOG.log(System.Logger.Level.WARNING, failure.toString());
        }
    }
}
