package io.github.headgatequota.servlet;

import io.github.headgatequota.Permit;
import jakarta.servlet.AsyncEvent;
import jakarta.servlet.AsyncListener;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;

/** Runs an allowed request, and closes its permit when the response ends, which may be on another thread. */
final class Exchange implements AsyncListener {
    private final Permit permit;
    private final HttpServletRequest request;
    private final WatchedResponse response;

    Exchange(Permit permit, HttpServletRequest request, HttpServletResponse response) {
        this.permit = permit;
        this.request = request;
        this.response = new WatchedResponse(response, permit);
    }

    void run(FilterChain chain) throws IOException, ServletException {
        if (permit.decision().ticket().isEmpty()) {
            chain.doFilter(request, response.getResponse());
            return;
        }
        try {
            chain.doFilter(request, response);
        } catch (IOException | ServletException | RuntimeException | Error e) {
            permit.failed();
            finish();
            throw e;
        }
        if (request.isAsyncStarted()) {
            request.getAsyncContext().addListener(this);
        } else {
            response.noteSilentHangUp();
            finish();
        }
    }

    @Override
    public void onComplete(AsyncEvent event) {
        finish();
    }

    @Override
    public void onTimeout(AsyncEvent event) {
        permit.failed();
    }

    @Override
    public void onError(AsyncEvent event) {
        if (event.getThrowable() instanceof IOException) {
            permit.abandoned();
        } else {
            permit.failed();
        }
        finish();
    }

    /** A new asynchronous cycle drops the listeners of the last. */
    @Override
    public void onStartAsync(AsyncEvent event) {
        event.getAsyncContext().addListener(this);
    }

    private void finish() {
        if (response.getStatus() >= HttpServletResponse.SC_INTERNAL_SERVER_ERROR) {
            permit.failed();
        }
        permit.close();
    }
}
