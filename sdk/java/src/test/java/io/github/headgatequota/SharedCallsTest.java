package io.github.headgatequota;

import static org.junit.Assert.assertTrue;

import java.net.http.HttpClient;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.Test;

/** The faults of shared calls that the shared cases cannot cause. */
public class SharedCallsTest {
    @Test
    public void aKeyIsNotStuckAfterNoThreadCouldBeStarted() throws InterruptedException {
        String key = Server.key("");
        HttpClient http = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
        AtomicBoolean refused = new AtomicBoolean();
        SharedCalls calls = new SharedCalls(new Transport(http, Server.URL, null, Server.PATIENCE), work -> {
            refused.set(true);
            throw new OutOfMemoryError("unable to create native thread");
        });
        ExecutorService callers = Executors.newFixedThreadPool(2);
        for (int i = 0; i < 2; i++) {
            callers.submit(() -> {
                while (!refused.get()) {
                    calls.check(key, "{}", late -> { });
                }
            });
        }
        Server.eventually(refused::get);
        callers.shutdownNow();
        assertTrue(callers.awaitTermination(Server.PATIENCE.toSeconds(), TimeUnit.SECONDS));
        assertTrue(calls.check(key, "{}", late -> { }).allowed());
    }
}
