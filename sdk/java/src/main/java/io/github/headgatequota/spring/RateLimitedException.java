package io.github.headgatequota.spring;

import io.github.headgatequota.Decision;

/** Thrown in place of a {@link RateLimit} method's call, which has no other way to return a rejection. */
public final class RateLimitedException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final transient Decision decision;

    RateLimitedException(Decision decision) {
        super(decision.toString());
        this.decision = decision;
    }

    public Decision decision() {
        return decision;
    }
}
