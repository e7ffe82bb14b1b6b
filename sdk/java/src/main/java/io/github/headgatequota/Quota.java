package io.github.headgatequota;

import com.fasterxml.jackson.databind.JsonNode;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/** How the counters stand. The JSON is the whole answer, with credits, overage, bans and replayed. */
public record Quota(String plan, String owner, List<Counter> rules, JsonNode json) {
    static Quota of(Reply reply) {
        JsonNode json = reply.expect("plan");
        return new Quota(json.path("plan").asText(), json.path("owner").asText(),
            Json.list(json.path("rules"), Counter::of), json);
    }

    /** One rule's counter. */
    public record Counter(String name, long limit, long used, long remaining, Optional<Instant> resetsAt) {
        static Counter of(JsonNode rule) {
            return new Counter(rule.path("name").asText(), rule.path("limit").asLong(), rule.path("used").asLong(),
                rule.path("remaining").asLong(),
                Optional.ofNullable(rule.path("resets_at").textValue()).map(Instant::parse));
        }
    }
}
