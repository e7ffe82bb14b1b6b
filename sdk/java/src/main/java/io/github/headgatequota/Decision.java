package io.github.headgatequota;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The answer to a check. A text that the server left out is empty, and a number is zero. */
public final class Decision {
    private final ObjectNode json;
    private final String policy;
    private final HeadgateException failure;

    Decision(ObjectNode json, String policy, HeadgateException failure) {
        this.json = json;
        this.policy = policy;
        this.failure = failure;
    }

    /** The status cannot tell a decision from a problem, since either may be a 403 or a 503. */
    static boolean fits(JsonNode json) {
        return json.path("allowed").isBoolean();
    }

    public boolean allowed() {
        return json.path("allowed").asBoolean();
    }

    public Reason reason() {
        return Reason.of(text("reason"));
    }

    /** The outage, if the client decided in Headgate's place. */
    public Optional<HeadgateException> failure() {
        return Optional.ofNullable(failure);
    }

    public String plan() {
        return text("plan");
    }

    public String owner() {
        return text("owner");
    }

    /** The rule that limit, remaining and reset describe. */
    public String rule() {
        return text("rule");
    }

    public long limit() {
        return json.path("limit").asLong();
    }

    public long remaining() {
        return json.path("remaining").asLong();
    }

    public Duration reset() {
        return Json.millis(json, "reset_ms");
    }

    public Duration retryAfter() {
        return Json.millis(json, "retry_after_ms");
    }

    /** How long an allowed request must wait for its turn. */
    public Duration delay() {
        return Json.millis(json, "wait_ms");
    }

    /** A queued visitor's place, where 1 is next. */
    public long position() {
        return json.path("position").asLong();
    }

    public Duration estimatedWait() {
        return Json.millis(json, "estimated_wait_ms");
    }

    /** The rejecting rule's own text. */
    public String message() {
        return text("message");
    }

    public String ticket() {
        return text("ticket");
    }

    public Duration slotTtl() {
        return Json.millis(json, "slot_ttl_ms");
    }

    /** Whether a node decided without its Redis. */
    public boolean degraded() {
        return json.path("degraded").asBoolean();
    }

    public boolean replayed() {
        return json.path("replayed").asBoolean();
    }

    public boolean overage() {
        return json.path("overage").asBoolean();
    }

    /** The rules that applied, in the plan's order. */
    public List<Rule> rules() {
        return Json.list(json.path("rules"), Rule::of);
    }

    /** The rules that matched, but lacked a value for their by or unit, and so limited nothing. */
    public List<String> skipped() {
        return Json.list(json.path("skipped"), JsonNode::asText);
    }

    /** Retry-After and the rate-limit headers. A decision that came in a batch may lack RateLimit-Policy. */
    public Map<String, String> headers() {
        return LimitHeaders.of(this, json.has("limit"), policy);
    }

    /** A copy of the whole answer, which also has the key's meta. */
    public ObjectNode json() {
        return json.deepCopy();
    }

    String policy() {
        return policy;
    }

    Decision withPolicy(String header) {
        return new Decision(json, header, failure);
    }

    Duration repeatFor() {
        return Json.millis(json, "repeat_for_ms");
    }

    boolean hasBreaker() {
        return rules().stream().anyMatch(rule -> !rule.state().isEmpty());
    }

    /** This rejection as it stands some time later. */
    Decision after(long millis) {
        ObjectNode later = json();
        countDown(later, "retry_after_ms", millis, 1);
        countDown(later, "repeat_for_ms", millis, 0);
        countDown(later, "reset_ms", millis, 0);
        later.path("rules").forEach(rule -> countDown((ObjectNode) rule, "reset_ms", millis, 0));
        return new Decision(later, policy, null);
    }

    private static void countDown(ObjectNode node, String field, long millis, long least) {
        if (node.has(field)) {
            node.put(field, Math.max(node.get(field).asLong() - millis, least));
        }
    }

    private String text(String field) {
        return json.path(field).asText("");
    }

    @Override
    public String toString() {
        return allowed() ? "allowed" : "rejected: " + text("reason");
    }

    /** How one rule stands. Only a breaker has a state. */
    public record Rule(String name, boolean allowed, long limit, long remaining, Duration reset, String state) {
        static Rule of(JsonNode rule) {
            return new Rule(rule.path("name").asText(), rule.path("allowed").asBoolean(), rule.path("limit").asLong(),
                rule.path("remaining").asLong(), Json.millis(rule, "reset_ms"), rule.path("state").asText());
        }
    }
}
