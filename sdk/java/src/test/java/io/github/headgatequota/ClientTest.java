package io.github.headgatequota;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;

import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.Test;

/** What the shared cases leave out, because it is Java's own. */
public class ClientTest {
    private static final Check ANN = Check.create().user("ann");

    @Test
    public void builtChecksAreUnderstood() {
        Headgate client = Server.client("{'name': 'r', 'by': ['attr.t'], 'unit': 'u', 'limit': 9, 'period': '1d'}");
        Check check = ANN.ip("192.0.2.1").method("GET").endpoint("/a").attr("t", "a&b").unit("u", 4).cost(2)
            .maxWait(Duration.ZERO);
        assertEquals(5, client.check(check.idempotencyKey("k")).remaining());
        assertTrue(client.check(check.dryRun()).allowed());
        assertEquals(4, client.quota(check).rules().get(0).used());
        assertEquals(List.of("r"), client.check(ANN).skipped());
    }

    @Test
    public void headersAreThoseOfTheServer() throws Exception {
        String key = Server.key(Server.ONE_EACH);
        Headgate client = Headgate.builder().url(Server.URL).key(key).timeout(Server.PATIENCE).build();
        HttpResponse<Void> direct = HttpClient.newHttpClient().send(
            HttpRequest.newBuilder(URI.create(Server.URL + "/v1/check")).header("Authorization", "Bearer " + key)
                .POST(HttpRequest.BodyPublishers.ofString("{\"user\": \"bob\"}")).build(),
            HttpResponse.BodyHandlers.discarding());
        Map<String, String> headers = client.check(ANN).headers();
        for (String name : List.of("RateLimit", "RateLimit-Policy", "X-RateLimit-Limit", "X-RateLimit-Remaining")) {
            assertEquals(direct.headers().firstValue(name).orElseThrow(), headers.get(name));
        }
    }

    @Test
    public void badTextIsRefusedAndKeysStayOutOfErrors() {
        Headgate client = Server.client(Server.ONE_EACH);
        assertEquals(400, assertThrows(HeadgateException.class, () -> client.check(ANN.user("\ud800"))).status());
        HeadgateException error = assertThrows(HeadgateException.class, () -> client.withKey("se\ncret").check(ANN));
        assertEquals(401, error.status());
        assertFalse(error.toString().contains("cret"));
        assertThrows(IllegalArgumentException.class, () -> Headgate.create("localhost:8080", "key"));
    }

    @Test
    public void interruptedWorkFreesItsSlot() throws InterruptedException {
        Headgate client = Server.client(Server.ONE_SLOT);
        try (Permit permit = client.acquire(ANN)) {
            assertTrue(permit.allowed());
            Thread.currentThread().interrupt();
        }
        assertTrue(Thread.interrupted());
        assertEquals(0, Server.used(client));
    }

    @Test
    public void anInterruptIsNoOutage() {
        Headgate client = Server.client(Server.ONE_EACH);
        Thread.currentThread().interrupt();
        assertFalse(assertThrows(HeadgateException.class, () -> client.check(ANN)).isOutage());
        assertTrue(Thread.interrupted());
    }

    @Test
    public void manyThreadsNeverPassTheLimit() throws Exception {
        Headgate client = Server.client("{'name': 'r', 'algorithm': 'sliding_log', 'limit': 300, 'period': '1h'}");
        ExecutorService threads = Executors.newFixedThreadPool(32);
        Callable<Reason> check = () -> {
            Decision decision = client.check(ANN);
            assertEquals("\"r\";q=300;w=3600", decision.headers().get("RateLimit-Policy"));
            return decision.reason();
        };
        Map<Reason, Integer> reasons = new HashMap<>();
        for (Future<Reason> reason : threads.invokeAll(Collections.nCopies(1000, check))) {
            reasons.merge(reason.get(), 1, Integer::sum);
        }
        threads.shutdown();
        assertEquals(Map.of(Reason.NONE, 300, Reason.RATE_LIMITED, 700), reasons);
    }

    @Test(timeout = 30_000)
    public void aStalledBodyIsAnOutageEvenIfTheCallbackThrows() throws IOException {
        HttpServer stalling = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
        stalling.createContext("/", exchange -> {
            exchange.sendResponseHeaders(200, 100);
            exchange.getResponseBody().write('{');
            exchange.getResponseBody().flush();
        });
        stalling.start();
        try {
            Decision decision = Headgate.builder().url("http://127.0.0.1:" + stalling.getAddress().getPort()).key("k")
                .onFailure(failure -> {
                    throw new IllegalStateException("a broken callback, as this test intends");
                }).build().check(ANN);
            assertTrue(decision.allowed() && decision.failure().isPresent());
        } finally {
            stalling.stop(0);
        }
    }

    @Test
    public void theLocalLimitIgnoresPorts() {
        LocalLimit limit = new LocalLimit(1, Duration.ofHours(1));
        List<Boolean> allowed = Stream.of("192.0.2.1:5001", "192.0.2.1:5002", "[2001:db8::1]:1", "2001:db8::1")
            .map(ip -> limit.take(Check.create().ip(ip)).get("allowed").asBoolean()).toList();
        assertEquals(List.of(true, false, true, false), allowed);
    }
}
