package io.github.headgatequota;

import jakarta.servlet.ServletOutputStream;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** The routes that the shared cases call. */
final class Shop extends HttpServlet {
    @Override
    protected void doOptions(HttpServletRequest request, HttpServletResponse response) {
        response.setStatus(204);
    }

    @Override
    protected void doGet(HttpServletRequest request, HttpServletResponse response) throws IOException {
        switch (request.getServletPath()) {
            case "/fail" -> response.setStatus(500);
            case "/throw" -> throw new IllegalStateException("the handler's own error");
            case "/hang" -> drip(response.getOutputStream());
            default -> response.getWriter().print("ok");
        }
    }

    private static void drip(ServletOutputStream out) throws IOException {
        for (int i = 0; i < 100; i++) {
            out.write('.');
            out.flush();
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(50));
        }
    }
}
