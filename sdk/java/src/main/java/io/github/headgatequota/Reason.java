package io.github.headgatequota;

import java.util.Arrays;

/** Why a check was rejected. */
public enum Reason {
    /** The check was allowed. */
    NONE,
    RATE_LIMITED,
    COST_EXCEEDS_LIMIT,
    BANNED,
    CIRCUIT_OPEN,
    QUEUED,
    QUEUE_FULL,
    DENIED,
    DISABLED,
    STORE_UNAVAILABLE,
    HANDOFF_FAILED,
    /** Headgate did not answer, and the client is set to deny. */
    UNDECIDED,
    /** A reason that is newer than this client. */
    OTHER;

    static Reason of(String name) {
        return name.isEmpty() ? NONE
            : Arrays.stream(values()).filter(reason -> reason.name().equalsIgnoreCase(name)).findAny().orElse(OTHER);
    }
}
