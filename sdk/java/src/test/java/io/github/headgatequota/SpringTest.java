package io.github.headgatequota;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertSame;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;

import io.github.headgatequota.spring.RateLimit;
import io.github.headgatequota.spring.RateLimitPostProcessor;
import io.github.headgatequota.spring.RateLimitedException;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import org.junit.Test;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.context.support.GenericApplicationContext;

/** The annotation in a real application context. */
public class SpringTest {
    private static final Account ANN = new Account("ann", "gold");

    @Test
    public void expressionsNameTheSubject() {
        Headgate client = Server.client("{'name': 'r', 'by': ['user', 'attr.tier'], 'limit': 3, 'period': '1h',"
            + "'match': {'endpoint': ['RealReports.export']}}");
        Reports reports = reports(client);
        assertEquals("ann", reports.export(ANN, 3));
        Decision decision = assertThrows(RateLimitedException.class, () -> reports.export(ANN, 1)).decision();
        assertEquals(Reason.RATE_LIMITED, decision.reason());
        assertEquals("ann", reports.export(new Account("ann", "silver"), 1));
        assertEquals("bob", reports.export(new Account("bob", "gold"), 1));
    }

    @Test
    public void theMethodsOwnErrorComesOutAndFreesTheSlot() {
        Headgate client = Server.client(Server.ONE_SLOT);
        IOException own = new IOException();
        assertSame(own, assertThrows(IOException.class, () -> reports(client).fail(own)));
        assertEquals(0, Server.used(client));
    }

    @Test
    public void aFutureHoldsItsSlot() {
        Headgate client = Server.client(Server.ONE_SLOT);
        CompletableFuture<String> later = reports(client).later();
        assertEquals(1, Server.used(client));
        later.complete("done");
        assertEquals(0, Server.used(client));
    }

    @Test
    public void aMisspeltVariableDoesNotLiftTheLimit() {
        Reports reports = reports(Server.client(Server.ONE_EACH));
        Exception error = assertThrows(IllegalStateException.class, () -> reports.misspelt("a"));
        assertTrue(error.getMessage().contains("#usr"));
    }

    private static Reports reports(Headgate client) {
        GenericApplicationContext context = new GenericApplicationContext();
        RootBeanDefinition limits = new RootBeanDefinition(RateLimitPostProcessor.class);
        limits.getConstructorArgumentValues().addGenericArgumentValue(client);
        context.registerBeanDefinition("limits", limits);
        context.registerBeanDefinition("reports", new RootBeanDefinition(RealReports.class));
        context.refresh();
        return context.getBean(Reports.class);
    }

    /** An argument that expressions look into. */
    public record Account(String id, String tier) {
    }

    /** Spring 4.3 needs an interface on Java 17. */
    public interface Reports {
        String export(Account account, int pages);

        void fail(IOException error) throws IOException;

        CompletableFuture<String> later();

        void misspelt(String user);
    }

    /** The bean. */
    public static class RealReports implements Reports {
        @Override
        @RateLimit(user = "#account.id()", attrs = "{tier: #account.tier()}", cost = "#p1")
        public String export(Account account, int pages) {
            return account.id();
        }

        @Override
        @RateLimit
        public void fail(IOException error) throws IOException {
            throw error;
        }

        @Override
        @RateLimit
        public CompletableFuture<String> later() {
            return new CompletableFuture<>();
        }

        @Override
        @RateLimit(user = "#usr")
        public void misspelt(String user) {
        }
    }
}
