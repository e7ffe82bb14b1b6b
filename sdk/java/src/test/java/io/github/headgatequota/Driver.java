package io.github.headgatequota;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.github.headgatequota.servlet.HeadgateFilter;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.catalina.LifecycleException;

/** Works one client for the shared cases: a command on each line of input, and an answer on each of output. */
public final class Driver {
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private AtomicInteger failures;
    private Headgate client;
    private App app;

    public static void main(String[] arguments) throws IOException {
        Driver driver = new Driver();
        PrintStream out = new PrintStream(System.out, true, StandardCharsets.UTF_8);
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String line = in.readLine(); line != null; line = in.readLine()) {
            JsonNode command = Json.parse(line.getBytes(StandardCharsets.UTF_8));
            out.println(answer(() -> driver.run(command)));
        }
        System.exit(0);
    }

    private static ObjectNode answer(Callable<Object> call) {
        ObjectNode answer = Json.object();
        try {
            Object result = call.call();
            answer.putPOJO("result", result instanceof Decision decision ? show(decision) : result);
        } catch (Exception e) {
            answer.putObject("error").put("message", e.toString())
                .put("status", e instanceof HeadgateException failure ? failure.status() : 0);
        }
        return answer;
    }

    private Object run(JsonNode command) throws Exception {
        Check check = check(command.path("check"));
        String ticket = command.path("ticket").asText();
        List<Check> checks = Json.list(command.path("checks"), Driver::check);
        return switch (command.path("op").asText()) {
            case "open" -> open(command);
            case "check" -> client.check(check);
            case "wait" -> client.await(check);
            case "record" -> client.record(check).json();
            case "quota" -> client.quota(check).json();
            case "batch" -> client.batch(checks).stream().map(result -> answer(result::decision)).toList();
            case "concurrently" -> concurrently(checks);
            case "settle" -> client.settle(ticket, amounts(command), command.path("failed").asBoolean());
            case "renew" -> client.renew(ticket, amounts(command)).allowed();
            case "reserve" -> reserve(check, command);
            case "failures" -> failures.get();
            case "close" -> close();
            case "frameworks" -> List.of("servlet");
            case "serve" -> serve(command.path("own_keys").asBoolean());
            default -> throw new IllegalArgumentException("unknown op");
        };
    }

    private Object open(JsonNode command) throws LifecycleException {
        close();
        AtomicInteger count = new AtomicInteger();
        failures = count;
        HeadgateBuilder builder = Headgate.builder().url(command.path("url").asText())
            .key(command.path("key").asText()).onFailure(failure -> count.incrementAndGet());
        if (command.hasNonNull("tenant")) {
            builder.tenant(command.get("tenant").asText());
        }
        if (command.hasNonNull("timeout_ms")) {
            builder.timeout(Json.millis(command, "timeout_ms"));
        }
        JsonNode local = command.path("local");
        Fallback fallback = switch (command.path("on_failure").asText()) {
            case "deny" -> Fallback.deny();
            case "local" -> Fallback.local(local.path("limit").asLong(), Json.millis(local, "period_ms"));
            default -> Fallback.allow();
        };
        client = builder.fallback(fallback).build();
        return true;
    }

    private Object close() throws LifecycleException {
        if (app != null) {
            app.close();
            app = null;
        }
        if (client != null) {
            client.close();
        }
        return true;
    }

    private Object concurrently(List<Check> checks) {
        CompletableFuture<Void> start = new CompletableFuture<>();
        List<CompletableFuture<ObjectNode>> answers = checks.stream()
            .map(check -> CompletableFuture.supplyAsync(() -> {
                start.join();
                return answer(() -> client.check(check));
            }, threads)).toList();
        start.complete(null);
        return answers.stream().map(CompletableFuture::join).toList();
    }

    private Object reserve(Check check, JsonNode command) throws InterruptedException {
        AtomicReference<Decision> held = new AtomicReference<>();
        try {
            return client.reserve(check, permit -> {
                held.set(permit.decision());
                Thread.sleep(command.path("sleep_ms").asLong());
                permit.used(amounts(command));
                if (command.path("throw").asBoolean()) {
                    throw new UnsupportedOperationException("the work's own error");
                }
            });
        } catch (UnsupportedOperationException own) {
            return show(held.get()).put("thrown", true);
        }
    }

    private Object serve(boolean ownKeys) throws IOException, LifecycleException {
        HeadgateFilter filter = new HeadgateFilter(client).routes("/items/{id}")
            .user(request -> request.getHeader("X-User"));
        app = new App(ownKeys ? filter.keys(HeadgateFilter::bearerToken) : filter, new Shop());
        return app.url();
    }

    private static ObjectNode show(Decision decision) {
        return decision.failure().isPresent() ? decision.json().put("failure", true) : decision.json();
    }

    private static Check check(JsonNode json) {
        return json.isObject() ? new Check((ObjectNode) json) : Check.create();
    }

    private static Amounts amounts(JsonNode command) {
        return command.path("amounts").isObject() ? new Amounts((ObjectNode) command.get("amounts")) : Amounts.create();
    }
}
