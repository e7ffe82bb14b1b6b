import io.github.headgatequota.Headgate;
import io.github.headgatequota.servlet.HeadgateFilter;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.Set;
import org.apache.catalina.LifecycleException;
import org.apache.catalina.startup.Tomcat;

/** An app on a free port, limited by the plan of HEADGATE_KEY at HEADGATE_URL. */
public final class Example extends HttpServlet {
    @Override
    protected void doGet(HttpServletRequest request, HttpServletResponse response) throws IOException {
        response.getWriter().println("Here is " + request.getRequestURI());
    }

    public static void main(String[] arguments) throws IOException, LifecycleException {
        Headgate headgate = Headgate.builder().timeout(Duration.ofSeconds(5)).build();
        // A real app takes the user from its sign-in, which is the filter's default.
        HeadgateFilter filter = new HeadgateFilter(headgate).routes("/items/{id}")
            .user(request -> request.getHeader("X-User"));

        Tomcat tomcat = new Tomcat();
        tomcat.setBaseDir(Files.createTempDirectory("example").toString());
        tomcat.setPort(0);
        tomcat.getConnector().setProperty("address", "127.0.0.1");
        tomcat.addContext("", null).addServletContainerInitializer((classes, app) -> {
            app.addFilter("headgate", filter).addMappingForUrlPatterns(null, true, "/*");
            app.addServlet("items", new Example()).addMapping("/items/*");
        }, Set.of());
        tomcat.start();
        System.out.println("http://127.0.0.1:" + tomcat.getConnector().getLocalPort() + "/items/1");
        tomcat.getServer().await();
    }
}
