package io.github.headgatequota;

import com.fasterxml.jackson.databind.JsonNode;

/** A call that failed: a wrong key, bad input, or an outage in a call that has no fallback. */
public final class HeadgateException extends RuntimeException {
    static final String PROBLEM = "urn:headgate:problem:";
    private static final long serialVersionUID = 1L;

    private final int status;
    private final String type;
    private final boolean outage;

    private HeadgateException(int status, String type, String message, boolean outage, Throwable cause) {
        super(message, cause);
        this.status = status;
        this.type = type;
        this.outage = outage;
    }

    static HeadgateException of(JsonNode problem) {
        int status = problem.path("status").asInt();
        return new HeadgateException(status, problem.path("type").asText(), problem.path("detail").asText(),
            status >= 500 || status == 429, null);
    }

    static HeadgateException problem(int status, String name, String detail) {
        return new HeadgateException(status, PROBLEM + name, detail, false, null);
    }

    /** A proxy in front of Headgate answers with a 5xx when it is down. Anything else is a wrong URL. */
    static HeadgateException foreign(int status) {
        boolean down = status >= 500;
        String message = down ? "no answer from Headgate: status " + status
            : "the reply, with status " + status + ", is not Headgate's; check the URL";
        return new HeadgateException(status, "", message, down, null);
    }

    static HeadgateException noAnswer(String why, Throwable cause) {
        return new HeadgateException(0, "", "no answer from Headgate: " + why, true, cause);
    }

    static HeadgateException refused(int status, String message) {
        return new HeadgateException(status, "", message, false, null);
    }

    static HeadgateException interrupted(InterruptedException cause) {
        Thread.currentThread().interrupt();
        return new HeadgateException(0, "", "the thread was interrupted", false, cause);
    }

    /** The HTTP status, or 0 if there was none. */
    public int status() {
        return status;
    }

    /** The problem's type, such as urn:headgate:problem:invalid, or empty. */
    public String type() {
        return type;
    }

    /** Whether Headgate was unreachable, slow or overloaded. If not, the call itself is at fault. */
    public boolean isOutage() {
        return outage;
    }
}
