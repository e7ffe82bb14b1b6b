package io.github.headgatequota;

import java.net.URI;
import java.net.URISyntaxException;
import java.net.http.HttpClient;
import java.time.Duration;
import java.util.Objects;
import java.util.function.Consumer;

/** The settings of a client. The URL and key default to HEADGATE_URL and HEADGATE_KEY. */
public final class HeadgateBuilder {
    private String url = System.getenv("HEADGATE_URL");
    private String key = System.getenv("HEADGATE_KEY");
    private String tenant;
    private Duration timeout = Duration.ofMillis(250);
    private Fallback fallback = Fallback.allow();
    private Consumer<HeadgateException> onFailure;
    private HttpClient http;

    HeadgateBuilder() {
    }

    public HeadgateBuilder url(String url) {
        this.url = url;
        return this;
    }

    /** It may be null if each call brings its own, through {@link Headgate#withKey}. */
    public HeadgateBuilder key(String key) {
        this.key = key;
        return this;
    }

    /** Makes the key of any other tenant a 401. The id is tenant.id from GET /v1/me. */
    public HeadgateBuilder tenant(String id) {
        if (id == null || !Transport.isToken(id.strip())) {
            throw new IllegalArgumentException("the tenant's id is missing or malformed");
        }
        this.tenant = id.strip();
        return this;
    }

    /** Bounds each call. The default is 250 ms. */
    public HeadgateBuilder timeout(Duration timeout) {
        if (timeout.isNegative() || timeout.isZero()) {
            throw new IllegalArgumentException("the timeout must be above zero");
        }
        this.timeout = timeout;
        return this;
    }

    public HeadgateBuilder fallback(Fallback fallback) {
        this.fallback = Objects.requireNonNull(fallback);
        return this;
    }

    /** Hears of each failure that is not thrown. Without it, one is logged every 10 s. */
    public HeadgateBuilder onFailure(Consumer<HeadgateException> callback) {
        this.onFailure = callback;
        return this;
    }

    /** Replaces the client's own, for private certificates or a proxy. It must not follow redirects. */
    public HeadgateBuilder httpClient(HttpClient client) {
        this.http = client;
        return this;
    }

    /** Makes the client, without calling the server. */
    public Headgate build() {
        String base = baseUrl();
        // Left to itself, the JDK would offer an upgrade to HTTP/2 with each request.
        HttpClient client = http != null ? http : HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
        return new Headgate(new Transport(client, base, tenant, timeout), key, fallback, new Failures(onFailure));
    }

    private String baseUrl() {
        String base = url == null ? "" : url.strip().replaceAll("/+$", "");
        if (!base.matches("https?://[^?#]+") || !hasHost(base)) {
            throw new IllegalArgumentException("the URL, or HEADGATE_URL, must be like http://127.0.0.1:8080");
        }
        return base;
    }

    private static boolean hasHost(String base) {
        try {
            return new URI(base).getHost() != null;
        } catch (URISyntaxException e) {
            return false;
        }
    }
}
