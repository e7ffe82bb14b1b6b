package io.github.headgatequota;

import com.fasterxml.jackson.databind.node.ObjectNode;

/** What a reserved request uses in all. It is immutable. An amount that is left out stays as it was reserved. */
public final class Amounts {
    private final ObjectNode json;

    Amounts(ObjectNode json) {
        this.json = json;
    }

    /** Makes amounts that change nothing. */
    public static Amounts create() {
        return new Amounts(Json.object());
    }

    public Amounts cost(long cost) {
        return new Amounts(json.deepCopy().put("cost", cost));
    }

    public Amounts unit(String name, long amount) {
        ObjectNode copy = json.deepCopy();
        Check.member(copy, "units").put(name, amount);
        return new Amounts(copy);
    }

    ObjectNode forTicket(String ticket) {
        return json.deepCopy().put("ticket", ticket);
    }
}
