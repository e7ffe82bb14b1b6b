package io.github.headgatequota;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertThrows;

import io.github.headgatequota.servlet.HeadgateFilter;
import jakarta.servlet.AsyncContext;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.Test;

/** The filter on a real Tomcat. */
public class FilterTest {
    @Test
    public void theExampleIsLimited() throws IOException {
        ProcessBuilder example = new ProcessBuilder("java", "-XX:TieredStopAtLevel=1",
            "-Djava.io.tmpdir=" + System.getProperty("java.io.tmpdir"),
            "-cp", System.getProperty("java.class.path"), "Example");
        example.environment().putAll(Map.of("HEADGATE_URL", Server.URL, "HEADGATE_KEY", Server.key(Server.ONE_EACH)));
        String url = Server.launch(example);
        assertEquals(List.of(200, 429, 200), List.of(status(url, "ann"), status(url, "ann"), status(url, "bob")));
    }

    @Test
    public void anAsynchronousRequestHoldsOneSlotUntilItEnds() throws Exception {
        Headgate client = Server.client(Server.ONE_SLOT);
        CompletableFuture<AsyncContext> started = new CompletableFuture<>();
        HttpServlet servlet = new HttpServlet() {
            @Override
            protected void doGet(HttpServletRequest request, HttpServletResponse response) {
                if (request.getDispatcherType() == DispatcherType.REQUEST) {
                    started.complete(request.startAsync());
                }
            }
        };
        try (App app = new App(new HeadgateFilter(client), servlet)) {
            CompletableFuture<HttpResponse<String>> first = Server.get(app.url(), "ann");
            AsyncContext context = started.get(30, TimeUnit.SECONDS);
            assertEquals(429, status(app.url(), "bob"));
            context.dispatch();
            assertEquals(200, first.join().statusCode());
            Server.eventually(() -> Server.used(client) == 0);
        }
    }

    @Test
    public void otherSpellingsOfARouteShareItsCounter() throws Exception {
        Headgate client = Server.client("{'name': 'r', 'by': ['endpoint'], 'limit': 1, 'period': '1h'}");
        try (App app = new App(new HeadgateFilter(client).routes("/items/{id}"), new Shop())) {
            List<Integer> statuses = Stream.of("/items/1", "/items/2/", "/%69tems;a=b/3", "/a/%2e%2e/b", "/c", "/c;d")
                .map(path -> status(app.url() + path, "ann")).toList();
            assertEquals(List.of(200, 429, 429, 400, 200, 429), statuses);
        }
    }

    @Test
    public void callersKeysNeedATenant() {
        HeadgateFilter filter = new HeadgateFilter(Headgate.create(Server.URL, null));
        assertThrows(IllegalStateException.class, () -> filter.keys(HeadgateFilter::bearerToken));
    }

    private static int status(String url, String user) {
        return Server.get(url, user).join().statusCode();
    }
}
