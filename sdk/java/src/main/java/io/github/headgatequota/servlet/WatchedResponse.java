package io.github.headgatequota.servlet;

import io.github.headgatequota.Permit;
import jakarta.servlet.ServletOutputStream;
import jakarta.servlet.WriteListener;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.servlet.http.HttpServletResponseWrapper;
import java.io.IOException;
import java.io.PrintWriter;

/** Tells a permit when the response begins, and when a write fails. A servlet has no other sign of a hang-up. */
final class WatchedResponse extends HttpServletResponseWrapper {
    private final Permit permit;
    private PrintWriter writer;

    WatchedResponse(HttpServletResponse response, Permit permit) {
        super(response);
        this.permit = permit;
    }

    @Override
    public ServletOutputStream getOutputStream() throws IOException {
        return new WatchedStream(super.getOutputStream());
    }

    @Override
    public PrintWriter getWriter() throws IOException {
        writer = new PrintWriter(super.getWriter()) {
            @Override
            public void write(String text, int offset, int length) {
                permit.answered();
                super.write(text, offset, length);
            }

            @Override
            public void write(char[] text, int offset, int length) {
                permit.answered();
                super.write(text, offset, length);
            }
        };
        return writer;
    }

    @Override
    public void flushBuffer() throws IOException {
        watch(super::flushBuffer);
    }

    /** A writer hides its errors. Asking for them flushes, which must not commit the response. */
    void noteSilentHangUp() {
        if (writer != null && isCommitted() && writer.checkError()) {
            permit.abandoned();
        }
    }

    private void watch(Output output) throws IOException {
        permit.answered();
        try {
            output.run();
        } catch (IOException e) {
            permit.abandoned();
            throw e;
        }
    }

    private interface Output {
        void run() throws IOException;
    }

    private final class WatchedStream extends ServletOutputStream {
        private final ServletOutputStream stream;

        WatchedStream(ServletOutputStream stream) {
            this.stream = stream;
        }

        @Override
        public void write(int value) throws IOException {
            watch(() -> stream.write(value));
        }

        @Override
        public void write(byte[] bytes, int offset, int length) throws IOException {
            watch(() -> stream.write(bytes, offset, length));
        }

        @Override
        public void print(String text) throws IOException {
            watch(() -> stream.print(text));
        }

        @Override
        public void flush() throws IOException {
            watch(stream::flush);
        }

        @Override
        public void close() throws IOException {
            watch(stream::close);
        }

        @Override
        public boolean isReady() {
            return stream.isReady();
        }

        @Override
        public void setWriteListener(WriteListener listener) {
            stream.setWriteListener(listener);
        }
    }
}
