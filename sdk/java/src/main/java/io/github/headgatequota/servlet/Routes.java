package io.github.headgatequota.servlet;

import jakarta.servlet.http.HttpServletRequest;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Finds a request's pattern. A filter runs before any router, so it has to be told the patterns. */
final class Routes {
    private static final Pattern DOT_SEGMENT = Pattern.compile("(?i)(/|%2f)(\\.|%2e){1,2}(/|%2f|;|$)");

    private final Map<String, Pattern> patterns = new LinkedHashMap<>();

    Routes(List<String> routes) {
        routes.forEach(route -> patterns.put(route, compile(route)));
    }

    /** Headgate resolves /search/../health to /health, where a router may serve it from /search/. */
    static boolean hasDotSegment(String path) {
        return DOT_SEGMENT.matcher(path).find();
    }

    String endpoint(HttpServletRequest request) {
        String routed = request.getServletPath() + Objects.requireNonNullElse(request.getPathInfo(), "");
        for (Map.Entry<String, Pattern> route : patterns.entrySet()) {
            if (route.getValue().matcher(routed).matches()) {
                return request.getServletContext().getContextPath() + route.getKey();
            }
        }
        // Containers route without the ";name=value" parts, so these must not make a new endpoint.
        return request.getRequestURI().replaceAll(";[^/]*", "");
    }

    private static Pattern compile(String route) {
        if (!route.startsWith("/")) {
            throw new IllegalArgumentException("a route must begin with /, unlike " + route);
        }
        return Pattern.compile(Arrays.stream(route.split("/"))
            .map(segment -> segment.matches("\\{\\w+}") ? "[^/]+" : Pattern.quote(segment))
            .collect(Collectors.joining("/", "", "/?")));
    }
}
