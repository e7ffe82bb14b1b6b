package io.github.headgatequota;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.Optional;

/** The end of one check in a batch. */
public final class Result {
    private final Decision decision;
    private final HeadgateException error;

    Result(Decision decision, HeadgateException error) {
        this.decision = decision;
        this.error = error;
    }

    static Result of(JsonNode entry) {
        return Decision.fits(entry) ? new Result(new Decision((ObjectNode) entry, null, null), null)
            : new Result(null, HeadgateException.of(entry.path("error")));
    }

    /** Returns or throws what {@link Headgate#check} would have. */
    public Decision decision() {
        if (error != null) {
            throw error;
        }
        return decision;
    }

    public Optional<HeadgateException> error() {
        return Optional.ofNullable(error);
    }
}
