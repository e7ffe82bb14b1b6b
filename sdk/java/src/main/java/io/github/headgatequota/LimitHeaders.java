package io.github.headgatequota;

import java.util.LinkedHashMap;
import java.util.Map;

/** Writes the headers as the server does. A batched or remembered decision has none of its own to pass on. */
final class LimitHeaders {
    private LimitHeaders() {
    }

    static Map<String, String> of(Decision decision, boolean hasFigures, String policy) {
        Map<String, String> headers = new LinkedHashMap<>();
        long retry = seconds(decision.retryAfter().toMillis());
        if (retry > 0 || decision.reason() == Reason.STORE_UNAVAILABLE || decision.reason() == Reason.HANDOFF_FAILED) {
            headers.put("Retry-After", Long.toString(Math.max(retry, 1)));
        }
        if (hasFigures && !decision.rule().isEmpty()) {
            long left = decision.remaining();
            long reset = decision.reset().toMillis();
            long window = retry > 0 ? retry : seconds(reset);
            headers.put("RateLimit",
                "\"" + decision.rule() + "\";a=" + left + ";w=" + window + ";r=" + left + ";t=" + window);
            headers.put("X-RateLimit-Limit", Long.toString(Math.max(decision.limit(), left)));
            headers.put("X-RateLimit-Remaining", Long.toString(left));
            headers.put("X-RateLimit-Reset", Long.toString(seconds(System.currentTimeMillis() + reset)));
        }
        if (policy != null) {
            headers.put("RateLimit-Policy", policy);
        }
        return headers;
    }

    private static long seconds(long millis) {
        return (millis + 999) / 1000;
    }
}
