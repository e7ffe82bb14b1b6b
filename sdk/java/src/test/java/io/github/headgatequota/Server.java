package io.github.headgatequota;

import static org.junit.Assert.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;

/** The real server, started once for all tests. */
final class Server {
    static final String ONE_EACH = "{'name': 'r', 'by': ['user'], 'limit': 1, 'period': '1h'}";
    static final String ONE_SLOT = "{'name': 'r', 'algorithm': 'concurrency', 'limit': 1, 'ttl': '1h'}";
    static final Duration PATIENCE = Duration.ofSeconds(30);
    private static final HttpClient HTTP = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private static final AtomicInteger PLANS = new AtomicInteger();
    static final String URL = start();
    private static final String TOKEN = manage("POST", "/v1/signup", "none",
        "{'email': 'java@example.com', 'password': 'a long password', 'tenant': 'Java'}").path("token").asText();

    private Server() {
    }

    /** Makes a key on a new plan. JSON is written with single quotes. */
    static String key(String rules) {
        String plan = "p" + PLANS.incrementAndGet();
        manage("PUT", "/v1/plans/" + plan, TOKEN, "{'rules': [" + rules + "]}");
        return manage("POST", "/v1/keys", TOKEN, "{'name': 'k', 'plan': '" + plan + "'}").path("secret").asText();
    }

    static Headgate client(String rules) {
        return Headgate.builder().url(URL).key(key(rules)).timeout(PATIENCE).fallback(Fallback.deny()).build();
    }

    static long used(Headgate client) {
        return client.quota(Check.create()).rules().get(0).used();
    }

    static void eventually(BooleanSupplier condition) throws InterruptedException {
        Instant deadline = Instant.now().plus(PATIENCE);
        while (!condition.getAsBoolean()) {
            assertTrue("the condition never held", Instant.now().isBefore(deadline));
            Thread.sleep(10);
        }
    }

    static CompletableFuture<HttpResponse<String>> get(String url, String user) {
        return send(HttpRequest.newBuilder(URI.create(url)).header("X-User", user));
    }

    /** Starts a program, and returns the first URL that it prints. It ends with the tests. */
    static String launch(ProcessBuilder program) throws IOException {
        Process process = program.redirectError(ProcessBuilder.Redirect.DISCARD).start();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> process.destroyForcibly().onExit().join()));
        return process.inputReader().lines().filter(line -> line.contains("http://"))
            .map(line -> line.substring(line.indexOf("http://"))).findFirst().orElseThrow();
    }

    private static String start() {
        String binary = Objects.requireNonNull(System.getenv("HEADGATE_BINARY"), "set HEADGATE_BINARY");
        try {
            // The timeout also bounds the look-up of a key, which a busy machine can be late with.
            ProcessBuilder server = new ProcessBuilder(binary, "--listen", "127.0.0.1:0", "--redis-timeout", "10s",
                "--data-dir", Files.createTempDirectory("headgate").toString());
            server.environment().keySet().removeIf(name -> name.startsWith("HEADGATE_"));
            return launch(server);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static JsonNode manage(String method, String path, String token, String body) {
        HttpResponse<String> response = send(HttpRequest.newBuilder(URI.create(URL + path))
            .header("Authorization", "Bearer " + token)
            .method(method, HttpRequest.BodyPublishers.ofString(body.replace('\'', '"')))).join();
        assertTrue(response.body(), response.statusCode() < 300);
        return Json.parse(response.body().getBytes(StandardCharsets.UTF_8));
    }

    private static CompletableFuture<HttpResponse<String>> send(HttpRequest.Builder request) {
        return HTTP.sendAsync(request.timeout(PATIENCE).build(), HttpResponse.BodyHandlers.ofString());
    }
}
