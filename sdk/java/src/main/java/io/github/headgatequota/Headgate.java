package io.github.headgatequota;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.time.Duration;
import java.util.Collections;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * A client of Headgate. Make one and share it: it is thread-safe.
 *
 * <p>A rejection is a {@link Decision}. In an outage, a check gets the {@link Fallback}'s decision. A wrong key or
 * bad input throws {@link HeadgateException}, and never allows anything.
 */
public final class Headgate implements AutoCloseable {
    private static final long SHORTEST_PAUSE_MILLIS = 10;

    private final Transport transport;
    private final String key;
    private final Fallback fallback;
    private final Failures failures;
    private final SharedCalls calls;
    private final Rejections rejections;

    Headgate(Transport transport, String key, Fallback fallback, Failures failures) {
        this.transport = transport;
        this.key = key == null ? "" : key.strip();
        this.fallback = fallback;
        this.failures = failures;
        this.calls = new SharedCalls(transport, Background::now);
        this.rejections = new Rejections(transport, failures);
    }

    private Headgate(Headgate parent, String key) {
        this.transport = parent.transport;
        this.key = key == null ? "" : key.strip();
        this.fallback = parent.fallback;
        this.failures = parent.failures;
        this.calls = parent.calls;
        this.rejections = parent.rejections;
    }

    /** Makes a client from HEADGATE_URL and HEADGATE_KEY. */
    public static Headgate create() {
        return builder().build();
    }

    public static Headgate create(String url, String key) {
        return builder().url(url).key(key).build();
    }

    public static HeadgateBuilder builder() {
        return new HeadgateBuilder();
    }

    /** A cheap view of this client with another key. If your callers bring the keys, pin the tenant. */
    public Headgate withKey(String other) {
        return new Headgate(this, other);
    }

    public boolean pinsTenant() {
        return transport.pinsTenant();
    }

    /** Decides and charges one request. The caller must sit out any {@link Decision#delay}. */
    public Decision check(Check check) {
        Transport.requireKey(key);
        String body = check.body();
        try {
            return check.isRepeatable()
                ? rejections.recall(key, body).orElseGet(() -> askAndRemember(check, body)) : ask(check, body);
        } catch (HeadgateException e) {
            return decideAlone(check, e);
        }
    }

    /** Decides up to 1,000 checks in one call. A bad check fails alone. */
    public List<Result> batch(List<Check> checks) {
        Result[] results = new Result[checks.size()];
        Map<Integer, String> bodies = new LinkedHashMap<>();
        for (int i = 0; i < results.length; i++) {
            try {
                bodies.put(i, checks.get(i).body());
            } catch (HeadgateException e) {
                results[i] = new Result(null, e);
            }
        }
        Iterator<Result> answers = askBatch(List.copyOf(bodies.values())).iterator();
        bodies.keySet().forEach(i -> results[i] = withFallback(checks.get(i), answers.next()));
        return List.of(results);
    }

    /** Checks, and returns when the request's turn has come. It keeps a visitor's place in a waiting room. */
    public Decision await(Check check) throws InterruptedException {
        Permit permit = hold(check, queue(check));
        permit.release();
        return permit.decision();
    }

    /** Checks, sits out any delay, and holds the request's slots until the permit is closed. */
    public Permit acquire(Check check) throws InterruptedException {
        return hold(check, check(check));
    }

    /** Is {@link #acquire} for an estimate, which {@link Permit#used} corrects. */
    public Permit reserve(Check estimate) throws InterruptedException {
        return acquire(estimate.reserve());
    }

    /** Runs the work if the estimate is allowed, and settles however it ends. Breakers hear if it throws. */
    public <E extends Exception> Decision reserve(Check estimate, Work<E> work) throws E, InterruptedException {
        try (Permit permit = reserve(estimate)) {
            try {
                if (permit.allowed()) {
                    work.run(permit);
                }
            } catch (Exception | Error e) {
                permit.failed();
                throw e;
            }
            return permit.decision();
        }
    }

    /** Frees a ticket's slots and corrects its reservation. It returns false if the ticket had ended, or is empty. */
    public boolean settle(String ticket, Amounts used) {
        return settle(ticket, used, false);
    }

    /** Settles, and tells the ticket's breakers whether the request failed. */
    public boolean settle(String ticket, Amounts used, boolean failed) {
        ObjectNode body = used.forTicket(ticket);
        return !ticket.isEmpty() && settle(failed ? body.put("failed", true) : body);
    }

    /** Restarts the life of a ticket's slots, and returns its length. Once they have ended, it throws a 404. */
    public Duration renew(String ticket) {
        Reply reply = transport.post(key, "/v1/renew", Amounts.create().forTicket(ticket).toString());
        return Json.millis(reply.expect("slot_ttl_ms"), "slot_ttl_ms");
    }

    /** Also grows a reservation to these totals. It ends as a check does, with a rejection if they do not fit. */
    public Decision renew(String ticket, Amounts total) {
        try {
            if (ticket.isEmpty()) {
                throw HeadgateException.noAnswer("the reservation has no ticket to grow", null);
            }
            Reply reply = transport.post(key, "/v1/renew", total.forTicket(ticket).toString());
            if (Decision.fits(reply.json())) {
                return reply.decision();
            }
            ObjectNode granted = (ObjectNode) reply.expect("slot_ttl_ms");
            return new Decision(granted.put("allowed", true).put("ticket", ticket), null, null);
        } catch (HeadgateException e) {
            return decideAlone(Check.create().cost(0), e);
        }
    }

    /** Charges usage that has happened already. It has no fallback: if it returns, the usage is charged. */
    public Quota record(Check usage) {
        Reply reply = transport.post(key, "/v1/record", usage.body());
        if (Decision.fits(reply.json())) {
            throw HeadgateException.refused(reply.status(),
                "the usage was not recorded: " + reply.json().path("reason").asText());
        }
        return Quota.of(reply);
    }

    /** Reads the counters that a check would use, and charges nothing. */
    public Quota quota(Check subject) {
        subject.body();
        return Quota.of(transport.get(key, "/v1/quota?" + subject.query()));
    }

    /** Gives up a visitor's seat or place in a waiting room. It returns false if they had neither. */
    public boolean leave(Check visitor) {
        return transport.post(key, "/v1/leave", visitor.body()).expect("left").get("left").asBoolean();
    }

    /** Reports the rejections that the client made by itself, and makes no more. Requests under way can finish. */
    @Override
    public void close() {
        rejections.close();
    }

    void settleQuietly(ObjectNode body) {
        // Work that was interrupted must still free its slots.
        boolean interrupted = Thread.interrupted();
        try {
            settle(body);
        } catch (HeadgateException e) {
            tell(e);
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    void tell(HeadgateException failure) {
        failures.tell(failure);
    }

    private boolean settle(ObjectNode body) {
        return transport.post(key, "/v1/settle", body.toString()).expect("settled").get("settled").asBoolean();
    }

    /** Frees what was granted to a caller who stopped waiting. An idempotent retry would need that same ticket. */
    private void giveUp(Check check, Decision late) {
        if (check.isRepeatable()) {
            new Permit(this, late).giveUp(check);
        }
    }

    private Decision ask(Check check, String body) {
        return calls.check(key, body, late -> giveUp(check, late));
    }

    private Decision askAndRemember(Check check, String body) {
        long sentAt = System.nanoTime();
        Decision decision = ask(check, body);
        rejections.remember(key, body, decision, sentAt);
        return decision;
    }

    private Decision decideAlone(Check check, HeadgateException failure) {
        if (!failure.isOutage()) {
            throw failure;
        }
        tell(failure);
        return fallback.decide(check, failure);
    }

    private List<Result> askBatch(List<String> bodies) {
        try {
            return bodies.isEmpty() ? List.of() : transport.batch(key, bodies);
        } catch (HeadgateException e) {
            if (!e.isOutage()) {
                throw e;
            }
            return Collections.nCopies(bodies.size(), new Result(null, e));
        }
    }

    private Result withFallback(Check check, Result result) {
        return result.error().filter(HeadgateException::isOutage)
            .map(outage -> new Result(decideAlone(check, outage), null)).orElse(result);
    }

    private Permit hold(Check check, Decision decision) throws InterruptedException {
        Permit permit = new Permit(this, decision);
        permit.awaitTurn(check);
        return permit;
    }

    private Decision queue(Check check) throws InterruptedException {
        long began = System.nanoTime();
        Decision decision = check(check);
        while (decision.reason() == Reason.QUEUED && !check.isDryRun()) {
            long pause = Math.max(decision.retryAfter().toMillis(), SHORTEST_PAUSE_MILLIS);
            if (!check.mayWait(Duration.ofNanos(System.nanoTime() - began).plusMillis(pause))) {
                break;
            }
            Thread.sleep(pause);
            Decision next = check(check);
            // Failing open would let the whole queue in at once.
            if (next.failure().isPresent()) {
                break;
            }
            decision = next;
        }
        return decision;
    }
}
