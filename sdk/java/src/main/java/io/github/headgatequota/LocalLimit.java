package io.github.headgatequota;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A token bucket for each of the subjects that were seen last. */
final class LocalLimit {
    private static final int MAX_SUBJECTS = 10_000;
    private static final Pattern WITH_PORT = Pattern.compile("\\[(.*)](?::\\d+)?|([^:]*):\\d+");

    private final Map<UUID, Bucket> buckets = new Recent<>(MAX_SUBJECTS);
    private final long limit;
    private final double nanosEach;

    LocalLimit(long limit, Duration period) {
        this.limit = limit;
        this.nanosEach = (double) period.toNanos() / limit;
    }

    synchronized ObjectNode take(Check check) {
        long cost = check.field("cost").asLong(1);
        long now = System.nanoTime();
        UUID subject = subject(check);
        Bucket bucket = buckets.getOrDefault(subject, new Bucket(limit, now));
        double tokens = Math.min(limit, bucket.tokens() + (now - bucket.at()) / nanosEach);
        double lacking = Math.max(cost, 1) - tokens;
        if (lacking > 0) {
            return Json.object().put("allowed", false).put("reason", "rate_limited")
                .put("retry_after_ms", (long) Math.ceil(lacking * nanosEach / 1e6));
        }
        if (cost > 0 && !check.isDryRun()) {
            buckets.put(subject, new Bucket(tokens - cost, now));
        }
        return Json.object().put("allowed", true);
    }

    /** A digest, so that long names take no more memory than short ones. */
    private static UUID subject(Check check) {
        String user = check.field("user").asText("");
        String name = user.isEmpty() ? "ip " + withoutPort(check.field("ip").asText("")) : "user " + user;
        return UUID.nameUUIDFromBytes(name.getBytes(StandardCharsets.UTF_8));
    }

    private static String withoutPort(String address) {
        Matcher parts = WITH_PORT.matcher(address);
        return parts.matches() ? Objects.requireNonNullElse(parts.group(1), parts.group(2)) : address;
    }

    private record Bucket(double tokens, long at) {
    }
}
