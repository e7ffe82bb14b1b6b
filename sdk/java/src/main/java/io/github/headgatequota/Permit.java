package io.github.headgatequota;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.Objects;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;

/** A decision, held while its work runs. It renews its slots, and settles when it is closed. It is thread-safe. */
public final class Permit implements AutoCloseable {
    private final Headgate client;
    private final Decision decision;
    private Amounts used = Amounts.create();
    private Future<?> renewal;
    private long began = System.nanoTime();
    /** Zero until the answer begins. */
    private long latency;
    private boolean failed;
    private boolean abandoned;
    private boolean released;

    Permit(Headgate client, Decision decision) {
        this.client = client;
        this.decision = decision;
    }

    public Decision decision() {
        return decision;
    }

    public boolean allowed() {
        return decision.allowed();
    }

    /** Sets the real amounts of a reservation. */
    public synchronized void used(Amounts amounts) {
        used = Objects.requireNonNull(amounts);
    }

    /** Grows the reservation to these totals, if they fit. */
    public Decision grow(Amounts total) {
        return client.renew(decision.ticket(), total);
    }

    /** Stops the clock that breakers go by, so that a long download is not slow. */
    public synchronized void answered() {
        if (latency == 0) {
            latency = Math.max(System.nanoTime() - began, 1);
        }
    }

    /** Tells breakers that the work failed. After a hang-up it does not count, being most likely about that. */
    public synchronized void failed() {
        failed |= !abandoned;
    }

    /** Tells breakers that the caller gave the work up. */
    public synchronized void abandoned() {
        abandoned = true;
    }

    /** Settles, once. A failure goes to the client's callback, so that it never hides the work's own error. */
    @Override
    public void close() {
        if (release() && !decision.ticket().isEmpty()) {
            client.settleQuietly(settlement());
        }
    }

    void awaitTurn(Check check) throws InterruptedException {
        scheduleRenewal();
        try {
            TimeUnit.MILLISECONDS.sleep(decision.delay().toMillis());
        } catch (InterruptedException e) {
            giveUp(check);
            throw e;
        }
        synchronized (this) {
            began = System.nanoTime();
        }
    }

    /** Ends the ticket of a request that never ran. */
    void giveUp(Check check) {
        if (release() && !decision.ticket().isEmpty()) {
            ObjectNode body = check.refund().forTicket(decision.ticket());
            client.settleQuietly(decision.hasBreaker() ? body.put("abandoned", true) : body);
        }
    }

    /** Stops renewing, and says whether this was the first call to do so. */
    synchronized boolean release() {
        boolean first = !released;
        released = true;
        if (renewal != null) {
            renewal.cancel(false);
        }
        return first;
    }

    private synchronized ObjectNode settlement() {
        answered();
        ObjectNode body = used.forTicket(decision.ticket());
        // A server that has no breakers refuses these fields.
        if (decision.hasBreaker()) {
            body.put("failed", failed).put("latency_ms", latency / 1e6);
            if (abandoned) {
                body.put("abandoned", true);
            }
        }
        return body;
    }

    /** At a third of the slots' life, one renewal can be lost. */
    private synchronized void scheduleRenewal() {
        if (!released && !decision.slotTtl().isZero()) {
            renewal = Background.after(decision.slotTtl().dividedBy(3), this::renew);
        }
    }

    private void renew() {
        try {
            client.renew(decision.ticket());
        } catch (HeadgateException e) {
            if (!isReleased()) {
                client.tell(e);
            }
            if (e.status() == 404) {
                return;
            }
        }
        scheduleRenewal();
    }

    private synchronized boolean isReleased() {
        return released;
    }
}
