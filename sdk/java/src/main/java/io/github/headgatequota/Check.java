package io.github.headgatequota;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.function.Consumer;

/** Describes one request. It is immutable, every field is optional, and null leaves a text out. */
public final class Check {
    static final int MAX_BYTES = 16 << 10;

    private final ObjectNode json;

    Check(ObjectNode json) {
        this.json = json;
    }

    /** Makes an empty check. */
    public static Check create() {
        return new Check(Json.object());
    }

    public Check user(String user) {
        return text("user", user);
    }

    /** One address, with or without a port. */
    public Check ip(String ip) {
        return text("ip", ip);
    }

    public Check method(String method) {
        return text("method", method);
    }

    /** An escaped path, a URL or a plain name. */
    public Check endpoint(String endpoint) {
        return text("endpoint", endpoint);
    }

    public Check attr(String name, String value) {
        return value == null ? this : edit(copy -> member(copy, "attrs").put(name, value));
    }

    /** The default is 1. A cost of 0 asks whether 1 would pass, and charges nothing. */
    public Check cost(long cost) {
        return edit(copy -> copy.put("cost", cost));
    }

    /** The amount for the rules that have this unit. */
    public Check unit(String name, long amount) {
        return edit(copy -> member(copy, "units").put(name, amount));
    }

    /** Lowers the rules' own max_wait, and bounds the stay in a waiting room's queue. */
    public Check maxWait(Duration longest) {
        return text("max_wait", longest.toMillis() + "ms");
    }

    /** Decides, but charges and counts nothing. */
    public Check dryRun() {
        return edit(copy -> copy.put("dry_run", true));
    }

    /** Asks for a ticket, with which the amounts can be corrected. */
    public Check reserve() {
        return edit(copy -> copy.put("reserve", true));
    }

    /** Makes it free of charge to send the same check again. */
    public Check idempotencyKey(String key) {
        return text("idempotency_key", key);
    }

    JsonNode field(String name) {
        return json.path(name);
    }

    boolean isDryRun() {
        return field("dry_run").asBoolean();
    }

    boolean isRepeatable() {
        return !isDryRun() && field("idempotency_key").asText("").isEmpty();
    }

    boolean mayWait(Duration total) {
        String longest = field("max_wait").asText("");
        return longest.isEmpty() || total.compareTo(Durations.parse(longest)) <= 0;
    }

    /** What a request used that never ran. */
    Amounts refund() {
        if (!field("reserve").asBoolean()) {
            return Amounts.create();
        }
        Amounts nothing = Amounts.create().cost(0);
        for (Iterator<String> units = field("units").fieldNames(); units.hasNext();) {
            nothing = nothing.unit(units.next(), 0);
        }
        return nothing;
    }

    String query() {
        List<String> pairs = new ArrayList<>();
        for (String name : List.of("user", "ip", "method", "endpoint")) {
            pairs.add(pair(name, field(name)));
        }
        field("attrs").fields().forEachRemaining(attr -> pairs.add(pair("attr." + attr.getKey(), attr.getValue())));
        return String.join("&", pairs);
    }

    /** Refuses a check so large that the server would hang up, which would pass for an outage. */
    String body() {
        String body = json.toString();
        // Encoding would turn each lone surrogate into "?", and so put two subjects on one counter.
        if (!StandardCharsets.UTF_8.newEncoder().canEncode(body)) {
            throw HeadgateException.problem(400, "invalid", "a check's text must be valid Unicode");
        }
        if (body.getBytes(StandardCharsets.UTF_8).length > MAX_BYTES) {
            throw HeadgateException.problem(413, "too-large", "a check must be at most 16 KiB");
        }
        return body;
    }

    static ObjectNode member(ObjectNode parent, String name) {
        return parent.get(name) instanceof ObjectNode child ? child : parent.putObject(name);
    }

    private static String pair(String name, JsonNode value) {
        return URLEncoder.encode(name, StandardCharsets.UTF_8) + "="
            + URLEncoder.encode(value.asText(""), StandardCharsets.UTF_8);
    }

    private Check text(String name, String value) {
        return edit(copy -> {
            if (value == null) {
                copy.remove(name);
            } else {
                copy.put(name, value);
            }
        });
    }

    private Check edit(Consumer<ObjectNode> change) {
        ObjectNode copy = json.deepCopy();
        change.accept(copy);
        return new Check(copy);
    }
}
