package io.github.headgatequota.servlet;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.github.headgatequota.Decision;
import io.github.headgatequota.HeadgateException;
import io.github.headgatequota.Reason;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.Map;

/** The answer to a request that may not go ahead, in words fit for the end user. */
record Refusal(int status, String detail) {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final Refusal UNAVAILABLE = new Refusal(503, "the rate limiter is unavailable");
    private static final Map<Integer, String> TITLES = Map.of(400, "Bad Request", 401, "Unauthorized",
        403, "Forbidden", 409, "Conflict", 429, "Too Many Requests", 500, "Internal Server Error",
        503, "Service Unavailable");
    private static final Map<Reason, Refusal> BY_REASON = Map.of(
        Reason.RATE_LIMITED, new Refusal(429, "too many requests"),
        Reason.COST_EXCEEDS_LIMIT, new Refusal(429, "the request costs more than its limit allows"),
        Reason.BANNED, new Refusal(429, "too many requests; access is blocked for a while"),
        Reason.CIRCUIT_OPEN, new Refusal(429, "the service is failing, and is given time to recover"),
        Reason.QUEUED, new Refusal(429, "you are in the queue; ask again to keep your place"),
        Reason.QUEUE_FULL, new Refusal(429, "the queue is full"),
        Reason.DENIED, new Refusal(403, "access is denied"),
        Reason.DISABLED, new Refusal(403, "access is disabled"),
        Reason.HANDOFF_FAILED, new Refusal(503, "the request could not be accepted; try again"));

    /** If the key is the caller's own, a wrong one is their mistake. */
    static Refusal of(HeadgateException error, boolean callersKey) {
        int status = error.type().isEmpty() ? 0 : error.status();
        if (status == 400 || status == 413 || status == 409) {
            return new Refusal(status == 409 ? 409 : 400, error.getMessage());
        }
        return status == 401 && callersKey ? new Refusal(401, "the API key is missing or not valid")
            : new Refusal(500, "the rate limiter is not set up correctly");
    }

    static void write(Decision rejection, HttpServletResponse response) throws IOException {
        Refusal refusal = BY_REASON.getOrDefault(rejection.reason(), UNAVAILABLE);
        ObjectNode problem = refusal.problem();
        if (!rejection.message().isEmpty()) {
            problem.put("detail", rejection.message());
        }
        if (rejection.position() > 0) {
            problem.put("position", rejection.position());
        }
        if (!rejection.estimatedWait().isZero()) {
            problem.put("estimated_wait_ms", rejection.estimatedWait().toMillis());
        }
        refusal.send(problem, response);
    }

    void write(HttpServletResponse response) throws IOException {
        send(problem(), response);
    }

    private ObjectNode problem() {
        return JSON.createObjectNode().put("title", TITLES.get(status)).put("status", status).put("detail", detail);
    }

    private void send(ObjectNode problem, HttpServletResponse response) throws IOException {
        response.setStatus(status);
        response.setContentType("application/problem+json");
        response.getOutputStream().write(JSON.writeValueAsBytes(problem));
    }
}
