package io.github.headgatequota.spring;

import io.github.headgatequota.Check;
import io.github.headgatequota.Headgate;
import io.github.headgatequota.Permit;
import java.lang.reflect.Method;
import java.util.Map;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.BeanFactory;

/** Holds a permit around a method's call. Whatever the method throws comes out unchanged. */
final class RateLimitInterceptor implements MethodInterceptor {
    private final Map<Method, CheckTemplate> templates = new ConcurrentHashMap<>();
    private final Headgate client;
    private final BeanFactory beans;

    RateLimitInterceptor(Headgate client, BeanFactory beans) {
        this.client = client;
        this.beans = beans;
    }

    @Override
    public Object invoke(MethodInvocation call) throws Throwable {
        Permit permit = acquire(call);
        Object result;
        try {
            result = call.proceed();
        } catch (Throwable error) {
            finish(permit, error);
            throw error;
        }
        if (result instanceof CompletionStage<?> later) {
            later.whenComplete((value, error) -> finish(permit, error));
        } else {
            finish(permit, null);
        }
        return result;
    }

    private Permit acquire(MethodInvocation call) throws InterruptedException {
        Method method = AopUtils.getMostSpecificMethod(call.getMethod(), AopUtils.getTargetClass(call.getThis()));
        Check check = templates.computeIfAbsent(method, CheckTemplate::new).fill(call.getArguments(), beans);
        try {
            Permit permit = client.acquire(check);
            if (!permit.allowed()) {
                throw new RateLimitedException(permit.decision());
            }
            return permit;
        } catch (InterruptedException e) {
            // The proxy wraps an exception that the method does not declare, and the interrupt would be lost.
            Thread.currentThread().interrupt();
            throw e;
        }
    }

    private static void finish(Permit permit, Throwable error) {
        if (error != null) {
            permit.failed();
        }
        permit.close();
    }
}
