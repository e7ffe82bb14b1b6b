package io.github.headgatequota;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;

/** Repeats a rejection for as long as the server allows, and tells the server how often it did. */
final class Rejections {
    private static final int MAX_ENTRIES = 4096;
    private static final int MAX_CHARACTERS = 2048;
    /** So many of the largest entries fit in one body. */
    private static final int REPORT_SIZE = 128;
    private static final long LONGEST_MILLIS = 1000;
    private static final Duration REPORT_DELAY = Duration.ofMillis(500);

    private final Transport transport;
    private final Failures failures;
    private final Object reporting = new Object();
    private final Map<Id, Memory> memories = new Recent<>(MAX_ENTRIES);
    private Map<Tally, Long> counts = new HashMap<>();
    private boolean closed;

    Rejections(Transport transport, Failures failures) {
        this.transport = transport;
        this.failures = failures;
    }

    synchronized void remember(String key, String body, Decision decision, long sentAt) {
        if (!decision.allowed() && !decision.repeatFor().isZero() && body.length() <= MAX_CHARACTERS) {
            memories.put(new Id(key, body), new Memory(decision, sentAt));
        }
    }

    synchronized Optional<Decision> recall(String key, String body) {
        Id id = new Id(key, body);
        Memory memory = memories.get(id);
        // A rejection that could not be counted goes to the server.
        if (memory == null || closed || counts.size() >= MAX_ENTRIES) {
            return Optional.empty();
        }
        Decision decision = memory.decision();
        long age = TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - memory.sentAt());
        if (age >= Math.min(decision.repeatFor().toMillis(), LONGEST_MILLIS)) {
            memories.remove(id);
            return Optional.empty();
        }
        if (counts.isEmpty()) {
            Background.after(REPORT_DELAY, this::report);
        }
        counts.merge(new Tally(id, decision.rule(), memory.reason()), 1L, Long::sum);
        return Optional.of(decision.after(age));
    }

    void close() {
        synchronized (this) {
            closed = true;
        }
        report();
    }

    /** The lock makes close wait for a report that is under way. */
    private void report() {
        synchronized (reporting) {
            Map<String, List<String>> byKey = new HashMap<>();
            takeCounts().forEach((tally, count) ->
                byKey.computeIfAbsent(tally.id().key(), key -> new ArrayList<>()).add(tally.entry(count)));
            byKey.forEach((key, entries) -> {
                for (int from = 0; from < entries.size(); from += REPORT_SIZE) {
                    send(key, entries.subList(from, Math.min(from + REPORT_SIZE, entries.size())));
                }
            });
        }
    }

    private synchronized Map<Tally, Long> takeCounts() {
        Map<Tally, Long> taken = counts;
        counts = new HashMap<>();
        return taken;
    }

    /** A report that failed is dropped: it may have arrived, and would then count twice. */
    private void send(String key, List<String> entries) {
        try {
            Reply reply = transport.post(key, "/v1/rejections", Json.envelope("rejections", entries));
            if (reply.status() != 204) {
                failures.tell(reply.failure());
            }
        } catch (HeadgateException e) {
            failures.tell(e);
        }
    }

    private record Id(String key, String body) {
    }

    private record Memory(Decision decision, long sentAt, String reason) {
        Memory(Decision decision, long sentAt) {
            this(decision, sentAt, decision.json().path("reason").asText());
        }
    }

    private record Tally(Id id, String rule, String reason) {
        String entry(long count) {
            ObjectNode entry = Json.object().put("rule", rule).put("reason", reason).put("count", count);
            return entry.set("check", Json.parse(id.body().getBytes(StandardCharsets.UTF_8))).toString();
        }
    }
}
