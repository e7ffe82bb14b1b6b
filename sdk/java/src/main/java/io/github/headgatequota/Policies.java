package io.github.headgatequota;

import java.util.Map;

/** Remembers RateLimit-Policy from checks that went alone, since a batch's decisions do not give a rule's period. */
final class Policies {
    private static final int MAX_RULES = 1024;

    private final Map<Id, String> known = new Recent<>(MAX_RULES);

    synchronized Decision complete(Decision decision) {
        Id id = new Id(decision.plan(), decision.rule(), decision.limit());
        if (decision.policy() == null) {
            return decision.withPolicy(known.get(id));
        }
        known.put(id, decision.policy());
        return decision;
    }

    private record Id(String plan, String rule, long limit) {
    }
}
