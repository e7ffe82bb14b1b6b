package io.github.headgatequota.spring;

import io.github.headgatequota.Headgate;
import java.lang.reflect.Method;
import org.springframework.aop.framework.autoproxy.AbstractBeanFactoryAwareAdvisingPostProcessor;
import org.springframework.aop.support.AopUtils;
import org.springframework.aop.support.DefaultPointcutAdvisor;
import org.springframework.aop.support.StaticMethodMatcherPointcut;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.core.annotation.AnnotationUtils;

/** Makes {@link RateLimit} work. Declare it in a static bean method. */
public final class RateLimitPostProcessor extends AbstractBeanFactoryAwareAdvisingPostProcessor {
    private static final long serialVersionUID = 1L;

    private final transient Headgate client;

    public RateLimitPostProcessor(Headgate client) {
        this.client = client;
        // A call that is rejected should open no transaction.
        setBeforeExistingAdvisors(true);
    }

    @Override
    public void setBeanFactory(BeanFactory beans) {
        super.setBeanFactory(beans);
        advisor = new DefaultPointcutAdvisor(new Annotated(), new RateLimitInterceptor(client, beans));
    }

    private static final class Annotated extends StaticMethodMatcherPointcut {
        @Override
        public boolean matches(Method method, Class<?> target) {
            return AnnotationUtils.findAnnotation(AopUtils.getMostSpecificMethod(method, target), RateLimit.class)
                != null;
        }
    }
}
