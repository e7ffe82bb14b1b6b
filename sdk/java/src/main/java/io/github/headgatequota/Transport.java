package io.github.headgatequota;

import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.regex.Pattern;

/** Makes one call within the time limit. It never retries, since a check that was lost may have been charged. */
final class Transport {
    private static final Pattern TOKEN = Pattern.compile("[!-~]{1,1024}");

    private final Circuit circuit = new Circuit();
    private final HttpClient http;
    private final String url;
    private final String tenant;
    private final Duration timeout;

    Transport(HttpClient http, String url, String tenant, Duration timeout) {
        this.http = http;
        this.url = url;
        this.tenant = tenant;
        this.timeout = timeout;
    }

    static boolean isToken(String text) {
        return text != null && TOKEN.matcher(text).matches();
    }

    /** The JDK would put a malformed key in its exception's text. */
    static void requireKey(String key) {
        if (!isToken(key)) {
            throw HeadgateException.problem(401, "unauthenticated", "the API key is missing or malformed");
        }
    }

    Duration timeout() {
        return timeout;
    }

    boolean pinsTenant() {
        return tenant != null;
    }

    boolean isDown() {
        return circuit.isOpen();
    }

    Reply get(String key, String path) {
        return send(request(key, path).build());
    }

    Reply post(String key, String path, String body) {
        return send(request(key, path).header("Content-Type", "application/json")
            .POST(HttpRequest.BodyPublishers.ofString(body)).build());
    }

    List<Result> batch(String key, List<String> checks) {
        String body = Json.envelope("checks", checks);
        if (body.getBytes(StandardCharsets.UTF_8).length > 1 << 20) {
            throw HeadgateException.problem(413, "too-large", "a batch must be at most 1 MiB");
        }
        return post(key, "/v1/check/batch", body).results(checks.size());
    }

    private HttpRequest.Builder request(String key, String path) {
        requireKey(key);
        HttpRequest.Builder request = HttpRequest.newBuilder(URI.create(url + path)).timeout(timeout)
            .header("Authorization", "Bearer " + key);
        return tenant == null ? request : request.header("X-Headgate-Tenant", tenant);
    }

    private Reply send(HttpRequest request) {
        if (!circuit.admits()) {
            throw HeadgateException.noAnswer("the last calls failed, so this one was not sent", null);
        }
        long deadline = System.nanoTime() + timeout.toNanos();
        try {
            HttpResponse<byte[]> response = http.send(request, head -> new BoundedBody(deadline));
            Reply reply = new Reply(response.statusCode(), Json.parse(response.body()),
                response.headers().firstValue("RateLimit-Policy").orElse(null));
            circuit.note(reply.isOutage());
            return reply;
        } catch (IOException e) {
            circuit.note(true);
            throw HeadgateException.noAnswer(e.toString(), e);
        } catch (InterruptedException e) {
            throw HeadgateException.interrupted(e);
        }
    }
}
