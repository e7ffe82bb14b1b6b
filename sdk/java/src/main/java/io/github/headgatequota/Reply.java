package io.github.headgatequota;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;

/** A response, read to its end. */
record Reply(int status, JsonNode json, String policy) {
    Decision decision() {
        if (!Decision.fits(json)) {
            throw failure();
        }
        return new Decision((ObjectNode) json, policy, null);
    }

    /** Asks for a field, because some other server's 200 must not pass for an answer. */
    JsonNode expect(String field) {
        if (status != 200 || !json.has(field)) {
            throw failure();
        }
        return json;
    }

    List<Result> results(int count) {
        JsonNode entries = expect("decisions").get("decisions");
        if (entries.size() != count) {
            throw failure();
        }
        return Json.list(entries, Result::of);
    }

    boolean isOutage() {
        return status >= 400 && !Decision.fits(json) && failure().isOutage();
    }

    HeadgateException failure() {
        return json.path("type").asText().startsWith(HeadgateException.PROBLEM)
            ? HeadgateException.of(json) : HeadgateException.foreign(status);
    }
}
