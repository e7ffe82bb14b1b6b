package io.github.headgatequota;

import java.util.concurrent.TimeUnit;

/** Stops waiting for a server that keeps failing, and lets one probe through each second. */
final class Circuit {
    private static final int OUTAGES = 3;
    private static final long PROBE_INTERVAL = TimeUnit.SECONDS.toNanos(1);

    private int outages;
    private long nextProbe;

    synchronized boolean admits() {
        if (outages < OUTAGES) {
            return true;
        }
        long now = System.nanoTime();
        if (now - nextProbe < 0) {
            return false;
        }
        nextProbe = now + PROBE_INTERVAL;
        return true;
    }

    synchronized boolean isOpen() {
        return outages >= OUTAGES;
    }

    synchronized void note(boolean outage) {
        if (!outage) {
            outages = 0;
        } else if (outages < OUTAGES) {
            outages++;
            nextProbe = System.nanoTime() + PROBE_INTERVAL;
        }
    }
}
