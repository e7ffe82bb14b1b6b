package io.github.headgatequota;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.time.Duration;
import java.util.function.Function;

/** What a check gets when Headgate cannot be reached. */
public final class Fallback {
    private final Function<Check, ObjectNode> answer;

    private Fallback(Function<Check, ObjectNode> answer) {
        this.answer = answer;
    }

    /** Allows every check. This is the default. */
    public static Fallback allow() {
        return new Fallback(check -> Json.object().put("allowed", true));
    }

    /** Rejects every check, as {@link Reason#UNDECIDED}. */
    public static Fallback deny() {
        return new Fallback(check -> Json.object().put("allowed", false).put("reason", "undecided"));
    }

    /** Limits each user, or else each address, in this process alone. */
    public static Fallback local(long limit, Duration period) {
        if (limit < 1 || period.toMillis() < 1) {
            throw new IllegalArgumentException("a local limit and its period must be above zero");
        }
        return new Fallback(new LocalLimit(limit, period)::take);
    }

    Decision decide(Check check, HeadgateException outage) {
        return new Decision(answer.apply(check), null, outage);
    }
}
