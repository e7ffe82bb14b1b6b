package io.github.headgatequota;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;

/** Sends the checks that are made while a call is in flight together in the next batch. There is no timer. */
final class SharedCalls {
    private static final int MAX_CHECKS = 1000;
    /** A character takes at most three bytes, and a batch at most 1 MiB. */
    private static final int MAX_CHARACTERS = 300_000;

    private final Transport transport;
    private final Executor senders;
    private final Policies policies = new Policies();
    /** A key is here exactly while it has a call in flight. Each entry has a blocked thread, which bounds them. */
    private final Map<String, Deque<Waiter>> queues = new HashMap<>();

    SharedCalls(Transport transport, Executor senders) {
        this.transport = transport;
        this.senders = senders;
    }

    /** Late is given a decision whose caller has stopped waiting. */
    Decision check(String key, String body, Consumer<Decision> late) {
        // Nobody should queue behind a probe.
        if (transport.isDown()) {
            return alone(key, body);
        }
        Waiter waiter = new Waiter(body, late, new CompletableFuture<>());
        if (enqueue(key, waiter)) {
            return policies.complete(await(key, waiter));
        }
        try {
            return alone(key, body);
        } finally {
            sendNext(key);
        }
    }

    private Decision alone(String key, String body) {
        return policies.complete(transport.post(key, "/v1/check", body).decision());
    }

    private synchronized boolean enqueue(String key, Waiter waiter) {
        Deque<Waiter> queue = queues.putIfAbsent(key, new ArrayDeque<>());
        return queue != null && queue.add(waiter);
    }

    private Decision await(String key, Waiter waiter) {
        try {
            return waiter.result().get(transport.timeout().toNanos(), TimeUnit.NANOSECONDS).decision();
        } catch (TimeoutException | ExecutionException e) {
            withdraw(key, waiter);
            throw HeadgateException.noAnswer("the time limit passed", e);
        } catch (InterruptedException e) {
            withdraw(key, waiter);
            throw HeadgateException.interrupted(e);
        }
    }

    private synchronized void withdraw(String key, Waiter waiter) {
        queues.getOrDefault(key, new ArrayDeque<>()).remove(waiter);
        waiter.result().thenAccept(result -> {
            if (result.error().isEmpty()) {
                Background.now(() -> waiter.late().accept(result.decision()));
            }
        });
    }

    private void sendNext(String key) {
        List<Waiter> batch = take(key);
        if (batch.isEmpty()) {
            return;
        }
        try {
            senders.execute(() -> send(key, batch));
        } catch (OutOfMemoryError noThread) {
            // Those who wait will time out. If the key stayed, so would every later check, without being sent.
            release(key);
        }
    }

    private synchronized void release(String key) {
        queues.remove(key);
    }

    private synchronized List<Waiter> take(String key) {
        Deque<Waiter> queue = queues.get(key);
        List<Waiter> batch = new ArrayList<>();
        int characters = 0;
        while (!queue.isEmpty() && batch.size() < MAX_CHECKS && characters < MAX_CHARACTERS) {
            characters += queue.peek().body().length();
            batch.add(queue.remove());
        }
        if (batch.isEmpty()) {
            queues.remove(key);
        }
        return batch;
    }

    private void send(String key, List<Waiter> batch) {
        try {
            Iterator<Result> results = transport.batch(key, batch.stream().map(Waiter::body).toList()).iterator();
            batch.forEach(waiter -> waiter.result().complete(results.next()));
        } catch (HeadgateException e) {
            batch.forEach(waiter -> waiter.result().complete(new Result(null, e)));
        } finally {
            sendNext(key);
        }
    }

    private record Waiter(String body, Consumer<Decision> late, CompletableFuture<Result> result) {
    }
}
