package io.github.headgatequota;

import java.time.Duration;
import java.util.Map;
import java.util.regex.Pattern;

/** Reads the server's spelling of a duration, such as 1m30s. */
final class Durations {
    private static final Pattern PART = Pattern.compile("([0-9.]+)(ms|s|m|h|d)");
    private static final Map<String, Long> MILLIS =
        Map.of("ms", 1L, "s", 1000L, "m", 60_000L, "h", 3_600_000L, "d", 86_400_000L);

    private Durations() {
    }

    static Duration parse(String text) {
        return Duration.ofMillis(PART.matcher(text).results()
            .mapToLong(part -> (long) (Double.parseDouble(part.group(1)) * MILLIS.get(part.group(2)))).sum());
    }
}
