package io.github.headgatequota;

import io.github.headgatequota.servlet.HeadgateFilter;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.http.HttpServlet;
import java.io.IOException;
import java.nio.file.Files;
import java.util.EnumSet;
import java.util.Set;
import java.util.logging.LogManager;
import org.apache.catalina.LifecycleException;
import org.apache.catalina.startup.Tomcat;

/** A real Tomcat behind the filter. */
final class App implements AutoCloseable {
    private final Tomcat tomcat = new Tomcat();

    App(HeadgateFilter filter, HttpServlet servlet) throws IOException, LifecycleException {
        // Tomcat logs the errors that the handlers throw on purpose.
        LogManager.getLogManager().reset();
        tomcat.setBaseDir(Files.createTempDirectory("app").toAbsolutePath().toString());
        tomcat.setPort(0);
        tomcat.getConnector().setProperty("address", "127.0.0.1");
        tomcat.addContext("", null).addServletContainerInitializer((classes, app) -> {
            var limiter = app.addFilter("headgate", filter);
            limiter.setAsyncSupported(true);
            limiter.addMappingForUrlPatterns(EnumSet.allOf(DispatcherType.class), true, "/*");
            var handler = app.addServlet("app", servlet);
            handler.setAsyncSupported(true);
            handler.addMapping("/");
        }, Set.of());
        tomcat.start();
    }

    String url() {
        return "http://127.0.0.1:" + tomcat.getConnector().getLocalPort();
    }

    @Override
    public void close() throws LifecycleException {
        tomcat.stop();
        tomcat.destroy();
    }
}
