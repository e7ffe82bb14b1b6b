package io.github.headgatequota.servlet;

import io.github.headgatequota.Check;
import io.github.headgatequota.Headgate;
import io.github.headgatequota.HeadgateException;
import io.github.headgatequota.Permit;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.Filter;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Function;

/**
 * Limits a Jakarta servlet app. It is immutable: each setting returns a new filter.
 *
 * <p>Put it after the filter that authenticates, or no user is known. The address is the container's
 * getRemoteAddr, so the container's own setting says which proxies are trusted.
 */
public final class HeadgateFilter implements Filter {
    /** The request attribute that holds the {@link Permit}. */
    public static final String PERMIT = Permit.class.getName();

    private final Function<HttpServletRequest, Headgate> clients;
    private final Headgate client;
    private final BiFunction<HttpServletRequest, Check, Check> amend;
    private final Routes routes;

    /** For web.xml. It reads HEADGATE_URL and HEADGATE_KEY. */
    public HeadgateFilter() {
        this(Headgate.create());
    }

    public HeadgateFilter(Headgate client) {
        this(client, null, (request, check) -> check, new Routes(List.of()));
    }

    private HeadgateFilter(Headgate client, Function<HttpServletRequest, Headgate> clients,
            BiFunction<HttpServletRequest, Check, Check> amend, Routes routes) {
        this.client = client;
        this.clients = clients;
        this.amend = amend;
        this.routes = routes;
    }

    /** Replaces getRemoteUser. Return only what you have authenticated, or null. */
    public HeadgateFilter user(Function<HttpServletRequest, String> user) {
        return amend((request, check) -> check.user(user.apply(request)));
    }

    /** Changes the check, to set its cost or attrs for example. */
    public HeadgateFilter amend(BiFunction<HttpServletRequest, Check, Check> change) {
        return new HeadgateFilter(client, clients,
            (request, check) -> change.apply(request, amend.apply(request, check)), routes);
    }

    /** Names patterns such as /items/{id}. The first that fits is sent as the endpoint, in place of the path. */
    public HeadgateFilter routes(String... patterns) {
        return new HeadgateFilter(client, clients, amend, new Routes(List.of(patterns)));
    }

    /** Takes each caller's own API key, such as {@link #bearerToken}. A missing or wrong one gets a 401. */
    public HeadgateFilter keys(Function<HttpServletRequest, String> key) {
        if (!client.pinsTenant()) {
            throw new IllegalStateException("set the client's tenant, or the key of any tenant would pass");
        }
        return new HeadgateFilter(client, request -> client.withKey(key.apply(request)), amend, routes);
    }

    /** The token in the Authorization header, or null. */
    public static String bearerToken(HttpServletRequest request) {
        String header = request.getHeader("Authorization");
        String scheme = "Bearer ";
        return header != null && header.regionMatches(true, 0, scheme, 0, scheme.length())
            ? header.substring(scheme.length()) : null;
    }

    @Override
    public void doFilter(ServletRequest in, ServletResponse out, FilterChain chain)
            throws IOException, ServletException {
        HttpServletRequest request = (HttpServletRequest) in;
        HttpServletResponse response = (HttpServletResponse) out;
        // A forward, an error page or an async dispatch is part of a request that has been checked.
        if (request.getDispatcherType() != DispatcherType.REQUEST || isPreflight(request)) {
            chain.doFilter(request, response);
        } else if (Routes.hasDotSegment(request.getRequestURI())) {
            new Refusal(400, "the path must have no \".\" or \"..\" segment").write(response);
        } else {
            Optional<Permit> permit = admit(request, response);
            if (permit.isPresent()) {
                request.setAttribute(PERMIT, permit.get());
                new Exchange(permit.get(), request, response).run(chain);
            }
        }
    }

    @Override
    public void destroy() {
        client.close();
    }

    private static boolean isPreflight(HttpServletRequest request) {
        return "OPTIONS".equals(request.getMethod()) && request.getHeader("Origin") != null
            && request.getHeader("Access-Control-Request-Method") != null;
    }

    /** Answers the request itself if it may not go ahead. */
    private Optional<Permit> admit(HttpServletRequest request, HttpServletResponse response) throws IOException {
        Check check = amend.apply(request, Check.create().user(request.getRemoteUser()).ip(request.getRemoteAddr())
            .method(request.getMethod()).endpoint(routes.endpoint(request)));
        Headgate caller = clients == null ? client : clients.apply(request);
        try {
            Permit permit = caller.acquire(check);
            permit.decision().headers().forEach(response::setHeader);
            if (permit.allowed()) {
                return Optional.of(permit);
            }
            Refusal.write(permit.decision(), response);
        } catch (HeadgateException e) {
            Refusal refusal = Refusal.of(e, clients != null);
            if (refusal.status() == 500) {
                request.getServletContext().log("headgate: a check failed: " + e.getMessage());
            }
            refusal.write(response);
        } catch (InterruptedException e) {
            new Refusal(503, "the request ended before its turn").write(response);
            Thread.currentThread().interrupt();
        }
        return Optional.empty();
    }
}
